#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "cli/commands/commands.h"
#include "cli/commands/session.h"
#include "cli/services/attendance.h"
#include "cli/services/supervisor.h"
#include "common/status.h"

namespace fixrunner {

absl::StatusOr<ExitCode> Execute(const ServeOptions& /*options*/, const GlobalOptions& global) {
  if (global.server) {
    return absl::InvalidArgumentError("`serve` takes no --server; --grpc-listen sets its address");
  }
  ASSIGN_OR_RETURN(const Settings settings,
                   LoadSettings(global, SettingSources::DefaultFile::kInWorkingDirectory));
  if (settings.Text(Setting::kGrpcListen) == "off") {
    return absl::InvalidArgumentError("GRPC_LISTEN cannot be off for `serve`: the gateway uses it");
  }
  ASSIGN_OR_RETURN(UniqueFd listener, ClaimDataFolder(settings));
  Attendance attendance(std::move(listener), ServiceMode::kServe, settings.OwnerSocket());
  Supervisor supervisor(settings, ServiceMode::kServe, ProgramFolder());
  RETURN_IF_ERROR(supervisor.Start());
  if (supervisor.stop_requested()) return ExitCode::kSuccess;

  const std::string& gateway = supervisor.AddressOf(kGateway);
  RETURN_IF_ERROR(
      Print(absl::StrCat("fixrunner is serving on http://", absl::StripPrefix(gateway, "http://"),
                         "\ngRPC on ", supervisor.AddressOf(kOrchestrator), "\n"))
          .status());
  attendance.Serve(supervisor);
  return ExitCode::kSuccess;
}

}  // namespace fixrunner
