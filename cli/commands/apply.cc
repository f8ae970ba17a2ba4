#include "cli/folder/apply.h"

#include "absl/strings/str_cat.h"
#include "api/client/queries.h"
#include "cli/commands/commands.h"
#include "cli/commands/interrupts.h"
#include "cli/commands/last.h"
#include "cli/commands/session.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {

absl::StatusOr<ExitCode> Execute(const ApplyOptions& options, const GlobalOptions& global) {
  Interrupts interrupts;
  std::error_code error;
  const std::string given = options.folder.value_or(".");
  const std::filesystem::path folder = std::filesystem::canonical(given, error);
  if (!std::filesystem::is_directory(folder, error)) return Invalid(Quoted(given), " is no folder");
  ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, Session::Open(global));
  ASSIGN_OR_RETURN(Client* const client, session->Connect(Session::Match::kStorage));
  ASSIGN_OR_RETURN(const std::string id, ResolveId(*client, options.run_id, IdOf::kRun));
  ASSIGN_OR_RETURN(const v1::Run run, ReadRun(*client, id, /*brief=*/true));
  const std::string name = "run " + ShortId(run.id());
  if (run.verdict() != v1::VERDICT_FIXED) {
    return FailedPrecondition(name, " has no verified change: it is ",
                              StateName(run.status(), run.verdict()), ", not fixed");
  }
  ASSIGN_OR_RETURN(const v1::ReadChangeResponse change,
                   ReadChange(*client, run.id(), /*with_files=*/true));

  interrupts.Postpone();
  const absl::StatusOr<Applied> applied = ApplyLater(folder, change.diff(), change.files());
  if (!applied.ok()) {
    return WithContext(applied.status(), absl::StrCat("the change of ", name,
                                                      " was not applied to ", folder.string()));
  }
  const std::string place = PrintableLine(folder.string());
  if (*applied == Applied::kAlready) {
    return Print(absl::StrCat("The change of ", name, " is already applied to ", place, ".\n"));
  }
  return Print(absl::StrCat("Applied the change of ", name, " to ",
                            Counted(change.files_size(), "file"), " in ", place, ".\n",
                            *applied == Applied::kMerged
                                ? "They have other edits too, which were not tested with it.\n"
                                : ""));
}

}  // namespace fixrunner::cli
