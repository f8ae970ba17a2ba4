#pragma once

#include <string>
#include <vector>

#include "common/settings.h"
#include "executor/local/abilities.h"
#include "fixrunner/v1/workspace.pb.h"

// What the machine's abilities mean for the user, in the user's words.

namespace fixrunner::executor {

// Why untrusted code may not run here, with the remedy. Empty if it may.
std::string RefusalOf(const Abilities& abilities, const Settings& settings);

// About the sandbox, forks, limits and the network. `devices` is what ProtectDevicesFromRoot gave.
std::vector<v1::Finding> DescribeAbilities(const Abilities& abilities, const Settings& settings,
                                           const absl::Status& devices);

v1::Finding DescribeDisk(const std::filesystem::path& root, int64_t snapshot_bytes,
                         const Settings& settings);

}  // namespace fixrunner::executor
