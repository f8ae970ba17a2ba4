#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace fixrunner::executor {

// The BPF program for sandboxed commands. It refuses, with an errno that programs can cope with,
// the system calls that reach past namespaces or open much of the kernel to them.
absl::StatusOr<std::string> BuildSeccompFilter();

}  // namespace fixrunner::executor
