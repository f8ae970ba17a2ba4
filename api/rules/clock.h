#pragma once

#include "absl/time/clock.h"
#include "google/protobuf/timestamp.pb.h"

namespace fixrunner {

// To the millisecond, as the API shows times.
inline google::protobuf::Timestamp TimestampNow() {
  const int64_t millis = absl::ToUnixMillis(absl::Now());
  google::protobuf::Timestamp now;
  now.set_seconds(millis / 1000);
  now.set_nanos(static_cast<int32_t>(millis % 1000) * 1'000'000);
  return now;
}

inline int64_t UnixMillis(const google::protobuf::Timestamp& time) {
  return time.seconds() * 1000 + time.nanos() / 1'000'000;
}

}  // namespace fixrunner
