#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fixrunner::executor {

// Joins a sandbox's loopback to the InstallProxy outside it. Needs only the standard libraries.
class Relay {
 public:
  // Each socket in `folder` is named for the loopback address and port that lead to it; listens on
  // those. Call it before the command starts. Its descriptors close on exec.
  // Gives nothing, and sets errno, if it can listen on none.
  static std::optional<Relay> Listen(const std::string& folder);

  // Copies bytes both ways until the process ends. Give it a thread or a forked process of its own.
  // It starts no threads and raises no SIGPIPE.
  [[noreturn]] void Run() const;

 private:
  struct Listener {
    int fd;
    std::string socket_path;
  };
  std::vector<Listener> listeners_;
};

}  // namespace fixrunner::executor
