#include "orchestrator/evals/admission.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "api/rules/evaluation.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::orchestrator {
namespace {

absl::Status FirstOf(const std::vector<FieldProblem>& problems) {
  return problems.empty() ? absl::OkStatus() : absl::InvalidArgumentError(problems[0].message);
}

absl::Status CheckPredictions(const v1::EvalPlan& plan, const v1::EvalTask& task) {
  if (task.has_harbor() && !task.predictions().empty()) {
    return Invalid(
        "a Harbor task takes no predictions, since its work is a container's state and no diff");
  }
  for (const auto& [sample, diff] : task.predictions()) {
    if (plan.run().engine() != v1::ENGINE_PATCH) {
      return absl::InvalidArgumentError("only the patch engine takes predictions");
    }
    if (sample < 1 || sample > plan.samples()) {
      return absl::InvalidArgumentError(absl::StrCat("it has a prediction for sample ", sample,
                                                     ", but samples is ", plan.samples()));
    }
  }
  return absl::OkStatus();
}

absl::Status CompletePlan(v1::EvalPlan& plan, const std::vector<v1::EvalTask>& tasks,
                          const Policy& policy, int default_jobs) {
  const bool has_predictions =
      std::ranges::any_of(tasks, [](const auto& task) { return !task.predictions().empty(); });
  if (has_predictions && plan.run().engine() == v1::ENGINE_UNSPECIFIED) {
    plan.mutable_run()->set_engine(v1::ENGINE_PATCH);
  }
  RETURN_IF_ERROR(FirstOf(FindProblems(plan)));
  if (!plan.has_samples()) plan.set_samples(1);
  if (!plan.has_jobs()) plan.set_jobs(default_jobs);
  if (tasks.empty()) return absl::InvalidArgumentError("the evaluation has no tasks");
  if (!policy.is_owner && plan.jobs() > default_jobs) {
    return absl::InvalidArgumentError(
        absl::StrCat("jobs is over the ", default_jobs, " that MAX_PARALLEL_RUNS allows"));
  }
  if (std::ssize(tasks) * plan.samples() > kMaxEvalRuns) {
    return absl::OutOfRangeError(
        absl::StrCat("tasks times samples is over the limit of ", kMaxEvalRuns));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::EvalPlan> AdmitEval(v1::EvalPlan plan, const std::vector<v1::EvalTask>& tasks,
                                       const Policy& policy, int default_jobs, Intake& intake) {
  RETURN_IF_ERROR(CompletePlan(plan, tasks, policy, default_jobs));
  std::set<absl::string_view> ids;
  const auto check = [&](const v1::EvalTask& task) -> absl::Status {
    RETURN_IF_ERROR(FirstOf(FindProblems(task)));
    if (!ids.insert(task.id()).second) return absl::InvalidArgumentError("its id is repeated");
    RETURN_IF_ERROR(CheckPredictions(plan, task));
    if (!task.harbor().fault().empty()) return absl::OkStatus();
    v1::RunRequest request = RequestOf(plan, task);
    // Such a row does without an image that it cannot have.
    if (task.has_swebench()) request.clear_image();
    return intake.Vet(request, policy, JobExtras::Of(task));
  };
  for (const v1::EvalTask& task : tasks) {
    const absl::Status status = check(task);
    if (!status.ok()) return WithContext(status, "task " + Quoted(task.id()));
  }

  const v1::Engine given = plan.run().engine();
  v1::EvalTask bare;
  *bare.mutable_source() = tasks.back().source();
  *plan.mutable_run() = intake.WithDefaults(RequestOf(plan, bare));
  *plan.mutable_run() = RequestOf(plan, {});
  if (given != v1::ENGINE_UNSPECIFIED) plan.mutable_run()->set_engine(given);
  return plan;
}

absl::Status CheckRunsAlike(const v1::EvalPlan& plan, const v1::EvalTask& task,
                            const Policy& policy, Intake& intake) {
  if (!task.harbor().fault().empty()) return absl::OkStatus();
  const v1::RunRequest request = RequestOf(plan, task);
  const auto check = [&]() -> absl::Status {
    // Vet lets these three pass: they would fail later, or be done without.
    if (request.source().has_git() && !request.source().git().url().starts_with("https://")) {
      return Invalid("a network client may fetch only https URLs");
    }
    if (request.has_agent() && !policy.grants_to_commands) {
      return Invalid("NETWORK_AGENT_GRANTS keeps the grants from a network client's agent");
    }
    RETURN_IF_ERROR(policy.CheckImage(request.image()));
    return intake.Vet(request, policy, JobExtras::Of(task));
  };
  const absl::Status status = check();
  if (status.ok()) return status;
  return absl::PermissionDeniedError(
      absl::StrCat("it was started on the server's own command line, and task ", Quoted(task.id()),
                   " needs that: ", status.message()));
}

}  // namespace fixrunner::orchestrator
