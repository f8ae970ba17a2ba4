#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace fixrunner {

// Sends spdlog's lines to stderr, as text or as one JSON object each.
void SetUpLogging(absl::string_view service, const std::string& level, bool as_json);

// While it lives, the lines that this thread logs carry the run's id.
class RunLogScope {
 public:
  explicit RunLogScope(std::string run_id);
  RunLogScope(const RunLogScope&) = delete;
  ~RunLogScope();

 private:
  std::string outer_;
};

}  // namespace fixrunner
