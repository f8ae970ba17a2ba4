#pragma once

#include <vector>

#include "absl/status/status.h"
#include "common/settings.h"
#include "executor/machine/mount.h"
#include "executor/proxy/install_proxy.h"

namespace fixrunner::executor {

// Gives one install's proxy the logins of REGISTRY_LOGINS, and makes its package managers trust the
// proxy's certificates. Nothing that goes into `mounts` or `environment` is secret.
absl::Status SetUpLogins(const Settings& settings, ProxyOptions& proxy, std::vector<Mount>& mounts,
                         KeyValues& environment);

}  // namespace fixrunner::executor
