#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/backend/backend.h"

namespace fixrunner::executor {

// A backend with every runner that the settings turn on. Call it before any thread starts.
absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(const Settings& settings);

}  // namespace fixrunner::executor
