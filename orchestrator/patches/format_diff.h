#pragma once

#include <string>

#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// The change as a diff that `git apply` and ApplyDiff take. Empty if nothing differs. It is bytes,
// not always UTF-8.
std::string FormatDiff(const Tree& before, const Change& change);

}  // namespace fixrunner::orchestrator
