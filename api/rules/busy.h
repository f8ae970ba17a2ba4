#pragma once

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"

// RESOURCE_EXHAUSTED is either a full disk or a refusal to take more work for now. The second kind
// has a payload, which WithContext keeps and gRPC carries.

namespace fixrunner {

// gRPC's standard detail for a call that may be tried again later.
inline constexpr char kBusyPayload[] = "type.googleapis.com/google.rpc.RetryInfo";

inline absl::Status BusyError(absl::string_view cause) {
  absl::Status status = absl::ResourceExhaustedError(absl::StrCat("too busy: ", cause));
  status.SetPayload(kBusyPayload, absl::Cord());
  return status;
}

inline bool IsBusy(const absl::Status& status) {
  return status.GetPayload(kBusyPayload).has_value();
}

}  // namespace fixrunner
