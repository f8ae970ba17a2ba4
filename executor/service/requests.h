#pragma once

#include "absl/status/status.h"
#include "fixrunner/v1/executor.pb.h"

namespace fixrunner::executor {

// INVALID_ARGUMENT, naming the cause, for what no backend could serve.
absl::Status CheckRequest(const v1::UploadRequest& request);
absl::Status CheckRequest(const v1::ExecuteRequest& request);
absl::Status CheckRequest(const v1::ReadRequest& request);

}  // namespace fixrunner::executor
