#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executor/tensorlake/lifecycle.h"

namespace fixrunner::executor::tensorlake {

struct ProcessResult {
  // Negative: the signal that ended it.
  int code = 0;
  // The last lines that it printed to standard error.
  std::string stderr_tail;
};

// The service's plane for one sandbox's files and processes. Every request may be repeated, so the
// programs that it runs must bear that. Errors are those of Connection. Safe to use from any
// thread.
class SandboxProxy {
 public:
  // The connection must outlive it. FAILED_PRECONDITION: the sandbox has no URL that is fit for the
  // key, which goes in the clear only if it does so to `api_url` too.
  static absl::StatusOr<SandboxProxy> For(const Connection& connection, const RemoteState& sandbox,
                                          const std::string& api_url);

  absl::Status Put(const std::string& path, std::string data, const RetryPolicy& retry) const;
  absl::StatusOr<std::string> Get(const std::string& path, const RetryPolicy& retry) const;

  absl::StatusOr<ProcessResult> Run(const std::vector<std::string>& argv,
                                    const RetryPolicy& retry) const;
  // Gives the process's id.
  absl::StatusOr<int64_t> Start(const std::vector<std::string>& argv,
                                const RetryPolicy& retry) const;
  // How it ended, as a clause for users. Nothing while it runs.
  absl::StatusOr<std::optional<std::string>> EndOf(int64_t pid, const RetryPolicy& retry) const;

 private:
  SandboxProxy(const Connection& connection, std::string base, HttpHeaders selector)
      : connection_(&connection), base_(std::move(base)), selector_(std::move(selector)) {}
  HttpRequest Request(std::string method, absl::string_view path) const;

  const Connection* connection_;
  std::string base_;
  HttpHeaders selector_;
};

}  // namespace fixrunner::executor::tensorlake
