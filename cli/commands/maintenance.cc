// `doctor`, `gc` and `settings`.

#include <unistd.h>

#include <algorithm>

#include "absl/time/clock.h"
#include "cli/commands/commands.h"
#include "cli/commands/session.h"
#include "cli/commands/values.h"
#include "cli/harbor/cache/image_cache.h"
#include "cli/view/listings.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {

absl::StatusOr<ExitCode> Execute(const DoctorOptions& /*options*/, const GlobalOptions& global) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(global));
  ASSIGN_OR_RETURN(Client* const client, session->Connect(Session::Match::kAll));
  ASSIGN_OR_RETURN(const v1::DiagnoseResponse diagnosis, client->Call(rpc::kDiagnose));
  RETURN_IF_ERROR(Print(FindingsText(diagnosis, Style::Of(STDOUT_FILENO))).status());
  const bool healthy = std::ranges::none_of(diagnosis.findings(), [](const v1::Finding& finding) {
    return finding.level() == v1::Finding::LEVEL_PROBLEM;
  });
  return healthy ? ExitCode::kSuccess : ExitCode::kFailure;
}

absl::StatusOr<ExitCode> Execute(const GcOptions& options, const GlobalOptions& global) {
  ASSIGN_OR_RETURN(const int64_t seconds, ParseAgeSeconds("--older-than", options.older_than));
  v1::CollectGarbageRequest request;
  request.set_older_than_seconds(seconds);
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(global));
  ASSIGN_OR_RETURN(Client* const client, session->Connect(Session::Match::kStorage));
  ASSIGN_OR_RETURN(const auto removed, client->Call(rpc::kCollectGarbage, request));
  int images = 0;
  if (!global.server) {
    ASSIGN_OR_RETURN(ImageCache cache, ImageCache::Open(session->settings()));
    ASSIGN_OR_RETURN(images, cache.Trim(*client, absl::Now() - absl::Seconds(seconds)));
  }
  return Print(GarbageText(removed) +
               (images == 0 ? "" : "Also removed " + Counted(images, "image build") + ".\n"));
}

absl::StatusOr<ExitCode> Execute(const SettingsOptions& options, const GlobalOptions& global) {
  if (global.server) {
    return Invalid("`settings` shows this machine's, so it takes no --server");
  }
  if (options.example) return Print(SettingsAsEnvExample());
  if (options.markdown) return Print(SettingsAsMarkdown());
  ASSIGN_OR_RETURN(const Settings settings,
                   LoadSettings(global, SettingSources::DefaultFile::kInDataFolder));
  return Print(SettingsText(settings, Style::Of(STDOUT_FILENO)));
}

}  // namespace fixrunner::cli
