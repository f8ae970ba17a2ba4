#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "cli/commands/options.h"

// Each command prints its own result and gives its exit code. The caller reports an error.

namespace fixrunner::cli {

enum class ExitCode {
  kSuccess = 0,
  // The work was done and its answer is no: not fixed, or not healthy.
  kFailure = 1,
  kBadUsage = 2,
  kFault = 3,
  kInterrupted = 130,
};

absl::StatusOr<ExitCode> Execute(const FixOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const CheckOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const InitOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const MineOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const EvalOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const EvalsOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const CompareOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const ServeOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const McpOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const HoldOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const RunsOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const ShowOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const ApplyOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const CancelOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const ChatOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const DoctorOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const GcOptions& options, const GlobalOptions& global);
absl::StatusOr<ExitCode> Execute(const SettingsOptions& options, const GlobalOptions& global);

// Writes a command's result to stdout and gives kSuccess. A reader that has left early, as `head`
// does, is no error.
absl::StatusOr<ExitCode> Print(absl::string_view text);
// The same, even if GitHub Actions could take some of it for a command.
absl::StatusOr<ExitCode> PrintExactly(absl::string_view text);

// Tells the user, and gives the exit code: kBadUsage for what the user can put right, else kFault.
ExitCode ReportError(const absl::Status& error);

}  // namespace fixrunner::cli
