#include "cli/commands/commands.h"

namespace fixrunner::cli {

absl::StatusOr<ExitCode> Execute(const MineOptions& /*options*/, const GlobalOptions& /*global*/) {
  return absl::UnimplementedError("mine is not built yet");
}

}  // namespace fixrunner::cli
