#include "cli/commands/commands.h"

#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "cli/view/github_actions.h"
#include "cli/view/printable.h"
#include "cli/view/terminal.h"
#include "common/status.h"

namespace fixrunner::cli {

absl::StatusOr<ExitCode> Print(absl::string_view text) {
  return IsUnderGitHubActions() ? PrintExactly(WithoutWorkflowCommands(text)) : PrintExactly(text);
}

absl::StatusOr<ExitCode> PrintExactly(absl::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written < 0 && errno == EPIPE) break;
    if (written < 0) return ErrnoError("cannot write to stdout");
    text.remove_prefix(written);
  }
  return ExitCode::kSuccess;
}

ExitCode ReportError(const absl::Status& error) {
  PrintToStderr(absl::StrCat(Style::Of(STDERR_FILENO).Paint(Tone::kBad, "fixrunner:"), " ",
                             PrintableText(error.message()), "\n"));
  switch (error.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kUnauthenticated:
      return ExitCode::kBadUsage;
    default:
      return ExitCode::kFault;
  }
}

}  // namespace fixrunner::cli
