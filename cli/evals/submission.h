#pragma once

#include "api/client/client.h"
#include "cli/evals/suite.h"
#include "cli/view/status_line.h"

namespace fixrunner::cli {

// A new evaluation, checked as far as it can be without the services.
struct Submission {
  // INVALID_ARGUMENT names the flag or the line at fault.
  static absl::StatusOr<Submission> Plan(const EvalOptions& options);

  // Builds the images, uploads each folder and zip once, and starts it. A refusal names the task's
  // line.
  absl::StatusOr<v1::Eval> Start(Client& client, const Settings& settings, StatusLine& status) &&;

  v1::EvalPlan plan;
  Suite suite;
  std::vector<ImageOrder> images;
};

}  // namespace fixrunner::cli
