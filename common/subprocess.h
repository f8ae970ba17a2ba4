#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace fixrunner {

// A trusted tool of the machine, such as git. A repository's code runs only in the executor.
struct ToolCall {
  // The program is looked up on this process's PATH.
  std::vector<std::string> argv;
  // The whole environment.
  std::map<std::string, std::string> environment;
  // Empty: this process's own.
  std::filesystem::path directory;
  std::string input;
  absl::Duration timeout = absl::Minutes(1);
  // Asked about ten times a second. An error stops the tool and is returned.
  std::function<absl::Status()> keep_going;
  // Of stdout and of stderr, each. Checked as often as `keep_going`.
  size_t max_output_bytes = SIZE_MAX;
};

struct ToolResult {
  // 128 plus the signal, if one ended it.
  int exit_code = 0;
  std::string out;
  std::string err;
};

// Runs it in a session of its own, so with no terminal to prompt on, and ends that whole group.
// NOT_FOUND: no such program. DEADLINE_EXCEEDED: it ran out of time.
// OUT_OF_RANGE: it printed too much.
absl::StatusOr<ToolResult> RunTool(const ToolCall& call);

}  // namespace fixrunner
