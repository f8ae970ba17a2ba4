#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "executor/launcher/protocol.h"

namespace fixrunner::executor::launcher {

// The content of kJobFd.
struct Job {
  JobSpec spec;
  std::string filter;
  std::string directory;
  std::string proxy_folder;
  std::vector<std::string> arguments;
  std::vector<std::string> variables;
};

std::optional<Job> ReadJob();

struct Started {
  // Negative if the launcher failed, and has said why.
  pid_t pid = -1;
  // Not zero: the program could not be executed.
  int exec_errno = 0;
  // For AnswerRename. Negative: its renames are not reported.
  int renames = -1;
};

// Starts the program in a session of its own, under its limits. Call it before any thread starts.
Started Start(const Job& job);

}  // namespace fixrunner::executor::launcher
