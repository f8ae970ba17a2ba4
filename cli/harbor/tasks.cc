#include "cli/harbor/tasks.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/str_join.h"
#include "api/rules/image_name.h"
#include "cli/harbor/dockerfile.h"
#include "cli/harbor/task_file.h"
#include "cli/harbor/task_folder.h"
#include "cli/view/printable.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;

// It stands in for an image that is not built yet, while the task is checked.
constexpr char kUnbuiltImage[] = "oci:/unbuilt";

bool HasTaskEntry(const fs::path& folder, const std::string& name) {
  std::error_code ignored;
  return fs::exists(folder / name, ignored);
}

// Harbor keeps from an agent the opening comments that mark a benchmark's text.
std::string WithoutCanary(std::string text) {
  RE2::Replace(&text, R"((?i)\A([ \t]*(<!--.*canary.*-->[ \t]*|#.*canary.*)(\n|\z))*([ \t]*\n)*)",
               "");
  return text;
}

absl::Status CheckSupported(const fs::path& folder, std::vector<std::string> needs) {
  // To Harbor, a `.yml` is only one of the task's files.
  if (HasTaskEntry(folder, "environment/docker-compose.yaml")) {
    needs.emplace_back("Compose's services (environment/docker-compose.yaml)");
  }
  if (HasTaskEntry(folder, "trajectory.json")) {
    needs.emplace_back("an agent's earlier conversation (trajectory.json)");
  }
  return needs.empty() ? absl::OkStatus() : Invalid("it needs ", absl::StrJoin(needs, ", and "));
}

struct HarborFolder {
  SuiteTask added;
  // Unless its image is ready.
  std::optional<ImageOrder> order;
  bool has_entrypoint = false;
};

absl::Status ChooseImage(const TaskFile& file, bool builds_all, HarborFolder& read) {
  const fs::path& folder = read.added.local.folder;
  v1::EvalTask& task = read.added.task;
  const std::string named = LocateImage(file.docker_image, folder);
  if (!HasTaskEntry(folder, "environment/Dockerfile")) {
    if (named.empty()) return Invalid("it has no environment/Dockerfile, and no docker_image");
    task.set_image(named);
    task.mutable_harbor()->set_copy_environment(HasTaskEntry(folder, "environment"));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::string dockerfile, ReadTaskText(folder, "environment/Dockerfile"));
  read.has_entrypoint = HasEntrypoint(dockerfile);
  read.order = {.task_id = task.id(),
                .prebuilt = builds_all ? "" : named,
                .context = folder / "environment",
                .dockerfile = dockerfile,
                .timeout = absl::Seconds(file.build_timeout_seconds)};
  task.set_image(read.order->prebuilt.empty() ? kUnbuiltImage : named);
  return absl::OkStatus();
}

absl::StatusOr<HarborFolder> ReadHarborFolder(const fs::path& given, const std::string& id,
                                              const EvalOptions& options,
                                              const v1::EvalPlan& plan) {
  std::error_code ignored;
  const fs::path folder = fs::canonical(given, ignored);
  ASSIGN_OR_RETURN(const std::string settings, ReadTaskText(folder, "task.toml"));
  ASSIGN_OR_RETURN(const TaskFile file, ParseTaskFile(settings, plan.run().env()));
  RETURN_IF_ERROR(CheckSupported(folder, file.unsupported));
  HarborFolder read{{.task = file.task, .local = {.folder = folder}, .place = given}};
  v1::EvalTask& task = read.added.task;
  task.set_id(id);
  ASSIGN_OR_RETURN(const std::string instruction, ReadTaskText(folder, "instruction.md"));
  task.set_instruction(WithoutCanary(instruction));
  if (!HasTaskEntry(folder, "tests/test.sh")) return Invalid("it has no tests/test.sh");
  RETURN_IF_ERROR(ChooseImage(file, options.no_images, read));

  v1::HarborTask& harbor = *task.mutable_harbor();
  harbor.set_has_solution(HasTaskEntry(folder, "solution/solve.sh"));
  RETURN_IF_ERROR(CheckTaskLinks(folder, harbor));
  harbor.mutable_origin()->set_path(ToValidUtf8(folder.string()));
  ASSIGN_OR_RETURN(*harbor.mutable_origin()->mutable_checksum(), DigestOfFolder(folder));
  // It stands in for the upload's id while the task is checked.
  task.mutable_source()->set_upload_id(harbor.origin().path());
  return read;
}

absl::Status RefuseHarborTasks(const std::vector<std::string>& refusals, size_t others) {
  if (others == 0 && refusals.size() == 1) return Invalid("cannot run the task ", refusals[0]);
  return Invalid("cannot run ", refusals.size(), " of ",
                 Counted(static_cast<int64_t>(refusals.size() + others), "task"), ":\n  ",
                 absl::StrJoin(refusals, "\n  "),
                 others == 0 ? "" : "\nTo run the rest, add --skip-unsupported.");
}

}  // namespace

std::vector<fs::path> FindHarborTasks(const fs::path& path) {
  std::error_code ignored;
  if (path.filename() == "task.toml" && fs::is_regular_file(path, ignored)) {
    return {path.has_parent_path() ? path.parent_path() : "."};
  }
  if (HasTaskEntry(path, "task.toml")) return {path};
  std::vector<fs::path> folders;
  for (const fs::path& parent : {path, path / "tasks"}) {
    for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
      if (HasTaskEntry(entry, "task.toml")) folders.push_back(entry);
    }
    if (!folders.empty()) break;
  }
  std::ranges::sort(folders);
  return folders;
}

absl::StatusOr<std::vector<ImageOrder>> ReadHarborTasks(const std::vector<fs::path>& folders,
                                                        const EvalOptions& options,
                                                        const v1::EvalPlan& plan,
                                                        SuiteReader& reader) {
  if (plan.run().engine() == v1::ENGINE_PATCH || plan.run().candidates() > 1) {
    return Invalid("a Harbor task is judged by all that an engine leaves in its image, and not by ",
                   "a patch, so it takes neither --predictions nor --candidates");
  }
  std::vector<ImageOrder> orders;
  std::vector<std::string> refusals;
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    const fs::path whole = (fs::absolute(folder, ignored) / "").lexically_normal().parent_path();
    const std::string id = ToValidUtf8(whole.filename().string());
    if (!reader.Wants(id)) continue;
    absl::StatusOr<HarborFolder> read = ReadHarborFolder(folder, id, options, plan);
    const absl::Status status = read.ok() ? reader.Admit(std::move(read->added)) : read.status();
    if (!status.ok()) {
      refusals.push_back(PrintableLine(absl::StrCat(id, ": ", status.message())));
      reader.suite.left_out.insert(id);
      continue;
    }
    if (read->order) orders.push_back(*read->order);
    if (read->has_entrypoint) {
      reader.suite.warnings.push_back(id + ": its Dockerfile's ENTRYPOINT is not run");
    }
  }
  const size_t taken = reader.suite.tasks.size();
  if (!refusals.empty() && (!options.skip_unsupported || taken == 0)) {
    return RefuseHarborTasks(refusals, taken);
  }
  for (const std::string& refusal : refusals)
    reader.suite.warnings.push_back("left out " + refusal);
  return orders;
}

}  // namespace fixrunner::cli
