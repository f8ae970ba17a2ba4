#include "orchestrator/intake/harbor_task.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "api/rules/image_name.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/engines/task_variables.h"
#include "orchestrator/intake/completion.h"
#include "orchestrator/workspaces/workspace.h"

namespace fixrunner::orchestrator {
namespace {

constexpr double kLongestStepSeconds = 365.0 * 24 * 60 * 60;

absl::Status CheckHarborStep(const v1::HarborTask::Step& step, const KeyValues* granted) {
  const double seconds = step.timeout_seconds();
  if (std::isnan(seconds) || seconds < 0 || seconds > kLongestStepSeconds) {
    return Invalid("its timeout must be from 0 seconds to a year");
  }
  if (!v1::NetworkRule::Mode_IsValid(step.network().mode())) {
    return Invalid("there is no such network mode");
  }
  for (const auto& [name, value] : step.env()) {
    if (name.empty() || absl::StrContains(name, '=') || absl::StrContains(name + value, '\0')) {
      return Invalid(Quoted(name), " cannot be a variable");
    }
  }
  return ExpandVariables(step.env(), granted).status();
}

absl::Status CheckHarborTask(const v1::HarborTask& harbor, const Tree& files) {
  if (!files.contains("tests/test.sh")) return Invalid("its source has no tests/test.sh");
  if (harbor.has_solution() && !files.contains("solution/solve.sh")) {
    return Invalid("its source has no solution/solve.sh");
  }
  const std::string& workdir = harbor.workdir();
  if (!workdir.empty() && (workdir[0] != '/' || absl::StrContains(workdir, '\0'))) {
    return Invalid("its workdir ", Quoted(workdir), " is no absolute path");
  }
  const v1::Resources& resources = harbor.resources();
  if (resources.cpus() < 0 || resources.memory_mb() < 0 || resources.storage_mb() < 0) {
    return Invalid("its cpus, memory_mb and storage_mb cannot be negative");
  }
  return absl::OkStatus();
}

// A task cannot know a server's limits, so its timeout is cut to them and not refused.
absl::Status SettleVerifierTimeout(Task& task, const Policy& policy) {
  v1::Timeouts& timeouts = *task.mutable_request()->mutable_timeouts();
  RETURN_IF_ERROR(policy.SettleTimeouts(timeouts));
  const auto asked = static_cast<int>(std::ceil(task.harbor().verifier().timeout_seconds()));
  if (asked == 0) return absl::OkStatus();
  timeouts.set_test(asked);
  policy.ShortenTimeouts(timeouts);
  if (timeouts.test() < asked) {
    WarnOfSource(task, absl::StrCat("The verifier's timeout is cut to the ",
                                    Counted(timeouts.test(), "second"),
                                    " that TEST_TIMEOUT_SECONDS allows."));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CompleteHarborJob(Job& job, const v1::HarborTask& harbor, const Tree& files,
                               const Policy& policy, const KeyValues& granted) {
  v1::RunRequest& request = *job.task.mutable_request();
  if (request.image().empty() || request.image() == kNoImage) {
    return Invalid("a Harbor task needs an image");
  }
  if (request.candidates() > 1) {
    return Invalid(
        "a Harbor task takes no candidates, since only its hidden verifier could choose "
        "among them; take more samples");
  }
  RETURN_IF_ERROR(CheckHarborTask(harbor, files));
  const KeyValues* const usable = policy.is_owner ? &granted : nullptr;
  RETURN_IF_ERROR(ExpandVariables(request.env(), usable).status());
  for (const auto& [name, step] :
       {std::pair("agent", &harbor.agent()), std::pair("verifier", &harbor.verifier())}) {
    const absl::Status checked = CheckHarborStep(*step, usable);
    if (!checked.ok()) return WithContext(checked, name);
  }

  job.run.mutable_harbor();
  *job.task.mutable_harbor() = harbor;
  job.task.set_expands_variables(usable != nullptr);
  request.set_max_attempts(1);
  request.clear_issue();
  request.clear_directory();
  request.clear_only();
  request.clear_as_of();
  request.clear_commands();
  *request.mutable_commands()->mutable_test() = ArgvOf({"bash", "-c", "/tests/test.sh"});
  RETURN_IF_ERROR(policy.CheckPrograms(request, request.commands()));
  return SettleVerifierTimeout(job.task, policy);
}

}  // namespace fixrunner::orchestrator
