#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "fixrunner/v1/evaluation.pb.h"
#include "orchestrator/evals/facilities.h"

namespace fixrunner::orchestrator {

struct RowImage {
  // What git tracks in the image. Unset: the row's own source is read.
  std::optional<Tree> source;
  std::string warning;
};

// Pulls the image of a SWE-bench row, and clears it in `task` if it cannot be had. Other tasks are
// left alone. An error: no executor could be asked.
absl::StatusOr<RowImage> SettleRowImage(v1::EvalTask& task, const v1::RunRequest& plan,
                                        const Policy& policy, const Repairer::TakeSlot& take_slot,
                                        const std::stop_token& stop);

}  // namespace fixrunner::orchestrator
