#pragma once

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

// RESOURCE_EXHAUSTED is either a full disk or a refusal to take more work for now. The message of
// the second kind begins "too busy: ".

namespace fixrunner {

inline constexpr absl::string_view kBusyPrefix = "too busy: ";

inline absl::Status BusyError(absl::string_view cause) {
  return absl::ResourceExhaustedError(absl::StrCat(kBusyPrefix, cause));
}

inline bool IsBusy(const absl::Status& status) {
  return absl::IsResourceExhausted(status) && absl::StartsWith(status.message(), kBusyPrefix);
}

}  // namespace fixrunner
