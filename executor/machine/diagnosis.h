#pragma once

#include <vector>

#include "executor/machine/machine.h"
#include "executor/machine/registries.h"
#include "executor/machine/toolchains.h"

namespace fixrunner::executor {

// With `can_fetch`, one that is missing and would be fetched is passed over.
std::vector<v1::Finding> DiagnoseToolchains(const Machine& machine, const Toolchains& toolchains,
                                            bool can_fetch);
std::vector<v1::Finding> DiagnoseRegistries(const Registries& registries);
// Warns of the entries of LOCAL_READ_ONLY_PATHS that show nothing.
std::vector<v1::Finding> DiagnoseReadOnlyPaths(const std::vector<std::string>& paths);

}  // namespace fixrunner::executor
