#include "orchestrator/runs/build_attempt.h"

#include "absl/strings/str_cat.h"
#include "orchestrator/runs/steps.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

absl::StatusOr<bool> BuildsUnpatched(const StartBuild& unpatched, v1::Attempt& attempt,
                                     Journal& journal) {
  const StepPtr<v1::CommandResult> build = unpatched ? unpatched() : nullptr;
  if (build == nullptr) return false;
  ASSIGN_OR_RETURN(const v1::CommandResult result, build->Take());
  RETURN_IF_ERROR(journal.AddCheck(attempt, v1::Check::KIND_BASELINE_BUILD, result));
  RETURN_IF_ERROR(CheckForFault("build", result.exit(), /*patched=*/false));
  return Succeeded(result.exit());
}

}  // namespace

absl::StatusOr<BuildAttempt> FollowBuild(Step<v1::CommandResult>& build,
                                         const StartBuild& unpatched, const Task& task,
                                         Journal& journal) {
  ASSIGN_OR_RETURN(v1::Attempt attempt, journal.Begin(v1::PHASE_BUILD));
  BuildAttempt built{attempt.number()};
  ASSIGN_OR_RETURN(built.command, journal.Follow(build, attempt));
  *attempt.mutable_command() = built.command;
  const v1::Exit& exit = built.command.exit();
  RETURN_IF_ERROR(
      journal.End(attempt, Succeeded(exit), CheckForFault("build", exit, unpatched != nullptr)));
  if (Succeeded(exit)) return built;

  bool counts = !task.build_detected();
  if (!counts) {
    ASSIGN_OR_RETURN(counts, BuildsUnpatched(unpatched, attempt, journal));
  }
  if (counts) {
    built.failure = absl::StrCat("The tests pass, but the build command ", DescribeExit(exit), ".");
  } else {
    RETURN_IF_ERROR(
        journal.Warn(absl::StrCat("The detected build command ", DescribeExit(exit),
                                  ". It fails without any patch, so it does not count.")));
  }
  return built;
}

}  // namespace fixrunner::orchestrator
