#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace fixrunner::executor {

// The BPF program for sandboxed commands. It refuses, with an errno that programs can cope with,
// the system calls that reach past namespaces or open much of the kernel to them.
// For an image's root, changes of owner and of user do nothing and succeed: there is only one user,
// and dpkg and tar give up if they are refused.
absl::StatusOr<std::string> BuildSeccompFilter(bool for_root = false);

}  // namespace fixrunner::executor
