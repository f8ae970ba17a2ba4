#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>

#include "absl/status/statusor.h"
#include "web-gateway/http.h"

namespace fixrunner::gateway {

bool HasJsonContentType(const Request& request);

// An object or an array. A body that is empty, or is not declared as JSON, counts as `{}`.
// It may nest deeply, so never copy, compare or print it: those recurse.
// INVALID_ARGUMENT: it is not JSON, or is a scalar. OUT_OF_RANGE: it is over `max_bytes`, which its
// strings alone may pass by `more_in_strings`.
absl::StatusOr<nlohmann::json> ReadJsonBody(const Request& request, int64_t max_bytes,
                                            int64_t more_in_strings = 0);

}  // namespace fixrunner::gateway
