#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner {

// A run's transcript in the Agent Trajectory Interchange Format. FAILED_PRECONDITION: it has none.
absl::StatusOr<std::string> ToTrajectory(const v1::Run& run,
                                         const std::vector<v1::TranscriptEntry>& transcript);

}  // namespace fixrunner
