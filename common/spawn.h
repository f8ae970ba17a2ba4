#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "common/files.h"

namespace fixrunner {

// Starts a program, looked up on this process's PATH, in a session of its own. It gets `files` as
// descriptors 0, 1, 2 and so on, and nothing else of this process: no variable, signal state or
// terminal. An empty `directory` is this process's own. The caller reaps it.
// NOT_FOUND: no such program.
absl::StatusOr<pid_t> Spawn(const std::vector<std::string>& argv, absl::Span<const UniqueFd> files,
                            const std::map<std::string, std::string>& environment = {},
                            const std::filesystem::path& directory = {});

// The words as exec takes them, ended by a null. They must outlive the result.
std::vector<char*> ExecPointers(const std::vector<std::string>& words);

}  // namespace fixrunner
