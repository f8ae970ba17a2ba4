#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#define RETURN_IF_ERROR(expression)                           \
  do {                                                        \
    if (absl::Status _status = (expression); !_status.ok()) { \
      return _status;                                         \
    }                                                         \
  } while (false)

#define FIXRUNNER_JOIN_INNER(a, b) a##b
#define FIXRUNNER_JOIN(a, b) FIXRUNNER_JOIN_INNER(a, b)
#define FIXRUNNER_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                                  \
  if (!result.ok()) return std::move(result).status();         \
  target = *std::move(result)

// ASSIGN_OR_RETURN(const Tree tree, Load(id));
#define ASSIGN_OR_RETURN(target, expression) \
  FIXRUNNER_ASSIGN_OR_RETURN(FIXRUNNER_JOIN(_result, __LINE__), target, expression)

namespace fixrunner {

// INVALID_ARGUMENT, with the pieces joined as its message.
template <typename... Pieces>
absl::Status Invalid(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

template <typename... Pieces>
absl::Status FailedPrecondition(const Pieces&... pieces) {
  return absl::FailedPreconditionError(absl::StrCat(pieces...));
}

// "<what>: <errno's text>". A full disk is RESOURCE_EXHAUSTED, a missing file NOT_FOUND, and all
// else INTERNAL, so that a fault of the machine is never taken for the caller's.
absl::Status ErrnoError(absl::string_view what);

// The same code, with "<context>: " before the message.
absl::Status WithContext(const absl::Status& status, absl::string_view context);

}  // namespace fixrunner
