#include "common/status.h"

#include <cerrno>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace fixrunner {

absl::Status ErrnoError(absl::string_view what) {
  const int error = errno;
  const std::string message = absl::StrCat(what, ": ", std::generic_category().message(error));
  if (error == ENOSPC || error == EDQUOT) return absl::ResourceExhaustedError(message);
  if (error == ENOENT) return absl::NotFoundError(message);
  return absl::InternalError(message);
}

absl::Status WithContext(const absl::Status& status, absl::string_view context) {
  absl::Status result(status.code(), absl::StrCat(context, ": ", status.message()));
  status.ForEachPayload(
      [&](absl::string_view type, const absl::Cord& value) { result.SetPayload(type, value); });
  return result;
}

}  // namespace fixrunner
