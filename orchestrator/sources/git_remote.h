#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/addresses.h"

namespace fixrunner::orchestrator {

// A URL, and the terms on which git may contact it.
struct GitRemote {
  std::string url;
  std::map<std::string, std::string> environment;
  // Each is `name=value`, for `git -c`.
  std::vector<std::string> settings;
};

// With this process's environment, and so the owner's settings, credentials and ssh keys.
GitRemote RemoteForOwner(const std::string& url);

// With none of those, `home` as HOME, and the host pinned to the addresses that the rule allowed.
// PERMISSION_DENIED: it is not https, or the rule forbids it. INVALID_ARGUMENT: it is malformed.
absl::StatusOr<GitRemote> RemoteForNetworkClient(const std::string& url, const AddressRule& rule,
                                                 const std::filesystem::path& home);

}  // namespace fixrunner::orchestrator
