#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "fixrunner/v1/evaluation.pb.h"
#include "orchestrator/store/run_store.h"

namespace fixrunner::orchestrator {

// Stores a run's second result together with what it rests on.
absl::Status PutSwebenchGrade(RunStore& store, const std::string& run_id,
                              const v1::SwebenchGrade& grade, const v1::SwebenchLog& log);

// NOT_FOUND: the run has none.
absl::StatusOr<v1::SwebenchLog> GetSwebenchLog(RunStore& store, const std::string& run_id);

}  // namespace fixrunner::orchestrator
