#pragma once

#include "orchestrator/store/database.h"

namespace fixrunner::orchestrator {

// Entry n takes the database from format version n to n + 1.
absl::Span<const Migration> Migrations();

}  // namespace fixrunner::orchestrator
