#pragma once

#include "api/suites/suite.h"
#include "orchestrator/intake/intake.h"

namespace fixrunner::orchestrator {

// Reads a suite out of uploads, and completes the plan's engine, samples and name. Each folder or
// zip that it names becomes an upload of its own, without the suite, its patches and the
// predictions. Only uploads are read, never the disk. An error names the line at fault, and leaves
// no new upload.
absl::StatusOr<Suite> ReadUploadedSuite(const v1::SuiteFiles& files, v1::EvalPlan& plan,
                                        const Policy& policy, RunStore& store, Intake& intake);

}  // namespace fixrunner::orchestrator
