#pragma once

#include <cstddef>

namespace fixrunner {

// The metadata by which a caller names the lease that it asks for. See Lease in executor.proto.
inline constexpr char kLeaseIdHeader[] = "fixrunner-lease-id";
inline constexpr size_t kLeaseIdBytes = 16;

}  // namespace fixrunner
