// How a draft gets its commands, image and limits, and whether an executor can run it.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "api/rules/image_name.h"
#include "api/rules/run_request.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/ecosystems/first_program.h"
#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/engines/engine.h"
#include "orchestrator/engines/engine_settings.h"
#include "orchestrator/intake/agent_choice.h"
#include "orchestrator/intake/draft.h"
#include "orchestrator/intake/harbor_task.h"
#include "orchestrator/intake/project_file.h"
#include "orchestrator/intake/sides.h"
#include "orchestrator/swebench/set_up.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

// A repository cannot know a server's limits, so its timeout is cut to them and not refused.
void FitTimeout(v1::RunRequest& file, const Policy& policy, Task& task) {
  if (!file.has_timeouts()) return;
  const int asked = file.timeouts().test();
  policy.ShortenTimeouts(*file.mutable_timeouts());
  const v1::Timeouts& fitted = file.timeouts();
  if (std::min({fitted.install(), fitted.test(), fitted.build()}) == asked) return;
  WarnOfSource(task, absl::StrCat("The timeout in ", kProjectFileName,
                                  " is cut to this server's limits: ", fitted.install(), ", ",
                                  fitted.test(), " and ", fitted.build(),
                                  " seconds for the install, the tests and the build."));
}

bool HasTests(Task task, const v1::RunRequest& file, const Tree& tree) {
  ApplyProjectFile(file, *task.mutable_request());
  return CompleteFromSource(task, tree, {}).ok();
}

// A change does not set the rules that it is judged by.
void WarnOfNewSettings(const Tree& base, const Tree& head, Task& task) {
  const File* before = FindFile(base, kProjectFileName);
  const File* after = FindFile(head, kProjectFileName);
  if (after == nullptr || (before != nullptr && *before == *after)) return;
  WarnOfSource(
      task,
      absl::StrCat(
          "The change's ", kProjectFileName,
          " is not used, as a check takes its settings from the base. Flags override those."));
}

// Any of these can make a fixture's own commands run something else.
bool ShapesCommands(const v1::RunRequest& request) {
  return !request.directory().empty() || !request.env().empty() || !request.toolchains().empty() ||
         !request.as_of().empty() || !request.only().empty() || !request.image().empty();
}

absl::Status SettleImage(Task& task, const Policy& policy) {
  v1::RunRequest& request = *task.mutable_request();
  if (request.image() == kNoImage) request.clear_image();
  if (request.image().empty()) return absl::OkStatus();
  RETURN_IF_ERROR(policy.CheckImage(request.image()));
  const std::string& folder =
      request.source().has_local_path() ? request.source().local_path() : request.source_folder();
  if (policy.is_owner && !folder.empty()) request.set_image(LocateImage(request.image(), folder));
  ASSIGN_OR_RETURN(const ImageName name, ParseImageName(request.image()));
  if (!name.path.empty() && !name.path.starts_with('/')) {
    return Invalid("the image ", Quoted(request.image()),
                   " needs an absolute path, as the source is no folder of this machine");
  }
  if (!request.toolchains().empty()) {
    WarnOfSource(task, "The toolchain versions are not used, since commands get the image's.");
  }
  return absl::OkStatus();
}

absl::Status CheckTakesImages(const v1::RunnerDescription& runner) {
  if (runner.isolation() == v1::ISOLATION_SANDBOX) return absl::OkStatus();
  return FailedPrecondition("the image cannot be used: ", runner.runner() == v1::RUNNER_LOCAL
                                                              ? kImagesNeedSandbox
                                                              : kImagesNeedLocalRunner);
}

// The same words, or none.
bool RunsNothingElse(const v1::Argv& given, const v1::Argv& own) {
  return given.words().empty() || given.SerializeAsString() == own.SerializeAsString();
}

absl::Status CompleteFromFixture(Task& task, const LoadedFixture& fixture) {
  const v1::Commands& own = fixture.fixture.default_commands();
  RETURN_IF_ERROR(CompleteFromCommands(task, fixture.tree, own));
  const v1::Commands& given = task.request().commands();
  const v1::Engine engine = task.request().engine();
  task.set_trusted(
      (engine == v1::ENGINE_REFERENCE || engine == v1::ENGINE_NONE) &&
      !ShapesCommands(task.request()) && RunsNothingElse(given.install(), own.install()) &&
      RunsNothingElse(given.test(), own.test()) && RunsNothingElse(given.build(), own.build()));
  if (engine == v1::ENGINE_REFERENCE) {
    task.mutable_request()->set_patch(fixture.fix);
    task.set_reference_summary("The fixture's recorded reference fix: " + fixture.fix_summary);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Intake::CheckAvailable(Job& job, const Policy& policy) {
  const v1::RunRequest& request = job.task.request();
  const v1::DescribeResponse described = describe_({}).value_or(v1::DescribeResponse());
  for (const v1::RunnerDescription& runner : described.unconfigured_runners()) {
    if (runner.runner() == request.runner()) return absl::FailedPreconditionError(runner.refusal());
  }
  for (const v1::RunnerDescription& runner : described.runners()) {
    if (runner.runner() == request.runner() && runner.has_sandbox()) {
      *job.run.mutable_sandbox() = runner.sandbox();
    }
  }
  if (request.engine() == v1::ENGINE_MODEL && defaults_.model.empty()) {
    return absl::FailedPreconditionError(absl::StrCat("No model is configured: ", kHowToSetModel));
  }
  if (request.engine() == v1::ENGINE_MODEL && defaults_.check_model) {
    RETURN_IF_ERROR(defaults_.check_model(request.model()));
  }
  return SettleAgent(job.task, defaults_.agents, policy, [&](const v1::DescribeRequest& question) {
    return describe_(question).value_or(v1::DescribeResponse());
  });
}

absl::Status Intake::Complete(Draft& draft, const Policy& policy, const JobExtras& extras) {
  Task& task = draft.job.task;
  if (extras.harbor != nullptr) {
    RETURN_IF_ERROR(CompleteHarborJob(draft.job, *extras.harbor, draft.tree, policy,
                                      defaults_.agent_environment));
    RETURN_IF_ERROR(SettleImage(task, policy));
    return CheckExecutor(task, Tree());
  }
  ASSIGN_OR_RETURN(v1::RunRequest file,
                   extras.project_file ? *extras.project_file : ReadProjectFile(draft.tree));
  // `check --ref` in a folder reads the whole repository, and must not lose that folder's file.
  if (draft.head && task.request().source().has_git() && !draft.tree.contains(kProjectFileName)) {
    ASSIGN_OR_RETURN(file,
                     ReadProjectFile(SeenFrom(TidyPath(task.request().directory()), draft.tree)));
  }
  // A change that brings the first tests brings the way to run them.
  const bool by_head = draft.head && !draft.fixture && !HasTests(task, file, draft.tree);
  const Tree& project = by_head ? *draft.head : draft.tree;
  if (by_head && !draft.tree.contains(kProjectFileName)) {
    ASSIGN_OR_RETURN(file, ReadProjectFile(project));
    file.clear_allow();
  } else if (draft.head) {
    WarnOfNewSettings(draft.tree, *draft.head, task);
  }
  FitTimeout(file, policy, task);
  RETURN_IF_ERROR(policy.CheckPrograms(task.request(), task.request().commands()));
  draft.from_project_file = ApplyProjectFile(file, draft.request());
  RETURN_IF_ERROR(SettleImage(task, policy));
  RETURN_IF_ERROR(policy.SettleTimeouts(*draft.request().mutable_timeouts()));
  if (extras.swebench != nullptr) {
    *task.mutable_swebench() = *extras.swebench;
    RETURN_IF_ERROR(
        SetUpSwebenchRow(task, draft.tree, extras.diffs.hidden_tests, extras.diffs.reference_fix));
  }
  v1::Commands given = task.request().commands();
  if (draft.fixture) {
    RETURN_IF_ERROR(CompleteFromFixture(task, *draft.fixture));
  } else {
    ASSIGN_OR_RETURN(given, CompleteFromSource(task, project, extras.diffs));
  }
  RETURN_IF_ERROR(policy.CheckPrograms(task.request(), given));
  RETURN_IF_ERROR(CheckPatchPaths(task.request(), draft.tree));
  RETURN_IF_ERROR(CheckExecutor(task, project));
  if (by_head) return MakeDirectory(draft.tree, task.request().directory());
  return draft.head ? CompleteHead(draft, given, policy) : absl::OkStatus();
}

absl::Status Intake::CompleteHead(Draft& draft, const v1::Commands& given, const Policy& policy) {
  Task& task = draft.job.task;
  const v1::Commands commands = CommandsOfHead(task, given, *draft.head);
  if (draft.fixture ||
      commands.SerializeAsString() == task.request().commands().SerializeAsString()) {
    return absl::OkStatus();
  }
  *task.mutable_head_commands() = commands;
  Task of_head;
  *of_head.mutable_request() = task.request();
  *of_head.mutable_request()->mutable_commands() = commands;
  RETURN_IF_ERROR(policy.CheckPrograms(of_head.request(), given));
  return CheckExecutor(of_head, *draft.head);
}

absl::Status Intake::CheckExecutor(const Task& task, const Tree& tree) {
  const v1::Commands& commands = task.request().commands();
  const std::string program = ProgramNeededFirst(tree, task.request());
  v1::DescribeRequest request;
  if (!program.empty()) request.add_programs(program);
  const absl::StatusOr<v1::DescribeResponse> described = describe_(request);
  if (!described.ok()) return absl::OkStatus();

  for (const v1::RunnerDescription& runner : described->runners()) {
    if (runner.runner() != task.request().runner()) continue;
    if (runner.isolation() == v1::ISOLATION_UNSPECIFIED && !task.trusted()) {
      return absl::FailedPreconditionError(runner.refusal());
    }
    if (!task.request().image().empty()) return CheckTakesImages(runner);
    if (!runner.missing_programs().empty()) {
      return absl::FailedPreconditionError(
          absl::StrCat("the program ", Quoted(program),
                       " was not found on the executor's PATH. Install it there. ",
                       HowToReplace(commands.install().words().empty() ? "test" : "install")));
    }
  }
  return absl::OkStatus();
}

}  // namespace fixrunner::orchestrator
