#include "cli/mine/harbor_tasks.h"

#include "api/client/queries.h"
#include "cli/evals/suite.h"
#include "cli/harbor/mined.h"
#include "cli/view/printable.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

absl::Status WriteRowForHarbor(const Row& row, v1::EvalTask task, const MinedFolder& folder,
                               const std::filesystem::path& place, Client& client) {
  const Outcome* outcome = folder.Find(TextIn(row, "commit"));
  if (outcome == nullptr || outcome->state != kKept) return Invalid("it was not mined here");
  const absl::StatusOr<v1::Run> trial = ReadRun(client, outcome->runs.back(), /*brief=*/true);
  if (absl::IsNotFound(trial.status())) return Invalid("its trial is not in this data folder");
  RETURN_IF_ERROR(trial.status());
  ASSIGN_OR_RETURN(const TempFolder source, MakeScratchForGit());
  RETURN_IF_ERROR(folder.CheckOut(task.source().git().ref(), source.path()));
  task.clear_source();
  MinedTask mined{std::move(task), *trial, outcome->commit};
  const Row marks = row.value("marks", Row::object());
  for (const auto& mark : marks.items()) mined.marks.push_back(mark.key());
  return WriteHarborTask(mined, source.path(), place);
}

}  // namespace

absl::Status WriteHarborTasks(const MinedFolder& folder, Client& client, StatusLine& status,
                              const std::stop_token& stop) {
  if (folder.rows().empty()) return absl::OkStatus();
  EvalOptions options;
  options.suite = folder.suite_file();
  std::vector<ImageOrder> no_images;
  ASSIGN_OR_RETURN(const Suite suite, ReadSuite(options, {}, no_images));
  const std::filesystem::path harbor = folder.path() / "harbor";
  int64_t written = 0;
  for (const Row& row : folder.rows()) {
    if (stop.stop_requested()) return absl::CancelledError();
    const std::string id = TextIn(row, "id");
    const auto index = suite.by_id.find(id);
    if (index == suite.by_id.end()) continue;
    status.Show("writing Harbor tasks", PrintableLine(id));
    std::error_code error;
    absl::Status done;
    if (id.starts_with('.') || id.find('/') != std::string::npos) {
      done = Invalid("its id cannot be a folder's name");
    } else if (!std::filesystem::exists(harbor / id, error)) {
      std::filesystem::create_directories(harbor, error);
      done = WriteRowForHarbor(row, suite.tasks[index->second].task, folder, harbor / id, client);
    }
    written += done.ok() ? 1 : 0;
    if (done.ok()) continue;
    status.Print(absl::StrCat("Warning: ", PrintableLine(id),
                              " is not written for Harbor: ", PrintableLine(done.message()), "\n"));
  }
  status.Print(absl::StrCat(PrintableLine(harbor.native()), " has ",
                            Counted(written, "Harbor task"), ".\n"));
  return absl::OkStatus();
}

}  // namespace fixrunner::cli
