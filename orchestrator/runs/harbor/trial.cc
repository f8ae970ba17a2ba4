#include "orchestrator/runs/harbor/trial.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "common/text.h"
#include "orchestrator/engines/engine_settings.h"
#include "orchestrator/engines/task_variables.h"
#include "orchestrator/runs/agent_installer.h"
#include "orchestrator/runs/harbor/rewards.h"
#include "orchestrator/runs/harbor/task_files.h"
#include "orchestrator/verdict/judge.h"
#include "orchestrator/verdict/wording.h"

// One container serves the engine and then the verifier. No process outlives its command, so
// nothing runs while the executor replaces /tests and /logs/verifier, or while it reads the reward.

namespace fixrunner::orchestrator {
namespace {

using TaskVariables = google::protobuf::Map<std::string, std::string>;

constexpr int64_t kMaxImageTestsBytes = int64_t{256} << 20;
constexpr int kProbeSeconds = 30;

std::string LastLineOf(const v1::CommandResult& command) {
  absl::string_view line = absl::StripAsciiWhitespace(command.stdout());
  line.remove_prefix(line.rfind('\n') + 1);
  return line.empty() ? "" : " Its last line: " + Quoted(line);
}

class HarborTrial {
 public:
  HarborTrial(const Job& job, const Tree& files, const RunSettings& settings, Steps& steps,
              Journal& journal)
      : job_(job), files_(files), settings_(settings), steps_(steps), journal_(journal) {}

  absl::StatusOr<Rewards> Run(const EngineFactory& make_engine) {
    RETURN_IF_ERROR(MakeContainer());
    const absl::Status worked = Work(make_engine);
    absl::StatusOr<Rewards> rewards = worked.ok() ? Verify() : worked;
    if (!rewards.ok() && IsContainersFault(rewards.status())) {
      rewards = Rewards::None(v1::HarborResult::FAILURE_STOPPED,
                              absl::StrCat("cannot start in the container as the engine left it: ",
                                           rewards.status().message()));
    }
    RETURN_IF_ERROR(rewards.status());
    rewards->result.set_agent_timed_out(work_.timed_out);
    if (work_.left_processes && rewards->result.reward() < 1) {
      RETURN_IF_ERROR(journal_.Warn(
          "Processes that the engine left running were ended before the verifier began, so it "
          "could call no server among them."));
    }
    // The root would be a copy of the whole image.
    if (settings_.keep_workspaces && container_->info().repo_path() != "/") {
      steps_.kept().emplace(*std::move(container_));
    }
    return rewards;
  }

  // Sentences on the verifier's end, where it gave no reward.
  const std::string& details() const { return details_; }

 private:
  const v1::HarborTask& harbor() const { return job_.task.harbor(); }
  const v1::RunRequest& request() const { return job_.task.request(); }

  absl::Status MakeContainer() {
    ASSIGN_OR_RETURN(Workspace fork, steps_.workspaces().Fork(Lease(), {}, steps_.stop()));
    container_.emplace(std::move(fork));
    ASSIGN_OR_RETURN(image_tests_, container_->Read(v1::AREA_ROOT, "tests", kMaxImageTestsBytes));
    if (harbor().copy_environment()) {
      RETURN_IF_ERROR(container_->Upload(v1::AREA_REPO, EnvironmentFiles(files_)));
    }
    return container_->Upload(v1::AREA_ROOT, LogFolders());
  }

  // Gives the commands that follow the step's user and network, and the task's variables and `own`.
  absl::Status Enter(Workspace& container, const v1::HarborTask::Step& step,
                     const TaskVariables& own) const {
    TaskVariables given = own;
    given.insert(request().env().begin(), request().env().end());
    absl::StatusOr<KeyValues> variables = ExpandVariables(
        given, job_.task.expands_variables() ? &settings_.engines->agent_environment : nullptr);
    if (!variables.ok()) return WithContext(variables.status(), "The task cannot be run");
    for (auto& [name, value] : *variables) absl::StrReplaceAll({{"$", "${$}"}}, &value);
    container.SetEnvironment(*std::move(variables));
    container.SetRole(step.user(), step.network());
    return absl::OkStatus();
  }

  Container LimitsOfWork() {
    const double asked = std::ceil(harbor().agent().timeout_seconds());
    const int most = settings_.engines->agent_timeout_seconds;
    if (asked == 0 || asked > most) return {&*container_, most, "AGENT_TIMEOUT_SECONDS"};
    return {&*container_, static_cast<int>(asked), "The task's timeout_sec"};
  }

  absl::Status Work(const EngineFactory& make_engine) {
    if (request().engine() == v1::ENGINE_NONE) return absl::OkStatus();
    ASSIGN_OR_RETURN(v1::Attempt attempt, journal_.Begin(v1::PHASE_SOLUTION));
    const absl::Status worked = request().engine() == v1::ENGINE_REFERENCE
                                    ? RunSolution(attempt)
                                    : AskEngine(make_engine, attempt.number());
    const bool passed =
        attempt.has_command() ? Succeeded(attempt.command().exit()) : !work_.timed_out;
    RETURN_IF_ERROR(journal_.End(attempt, passed, worked));
    for (const std::string& warning : work_.warnings) RETURN_IF_ERROR(journal_.Warn(warning));
    return absl::OkStatus();
  }

  absl::Status RunSolution(v1::Attempt& attempt) {
    RETURN_IF_ERROR(Enter(*container_, harbor().agent(), harbor().agent().env()));
    RETURN_IF_ERROR(container_->Upload(v1::AREA_ROOT, SolutionFiles(files_)));
    const Container limits = LimitsOfWork();
    RETURN_IF_ERROR(RunScript("/solution/solve.sh", limits.timeout_seconds, attempt));
    const v1::Exit& exit = attempt.command().exit();
    work_.timed_out = exit.outcome() == v1::OUTCOME_TIMED_OUT;
    work_.left_processes = exit.left_processes();
    if (!Succeeded(exit)) {
      work_.warnings.push_back(
          absl::StrCat("The solution ", DescribeExit(exit), ".",
                       work_.timed_out ? " " + limits.timeout_origin + " decides that." : ""));
    }
    return absl::OkStatus();
  }

  absl::Status AskEngine(const EngineFactory& make_engine, int attempt_number) {
    RETURN_IF_ERROR(Enter(*container_, harbor().agent(), {}));
    v1::RunRequest visible;
    visible.set_engine(request().engine());
    visible.set_instruction(request().instruction());
    visible.set_model(request().model());
    *visible.mutable_agent() = request().agent();
    const Tree no_source;
    const std::unique_ptr<Engine> engine = make_engine(
        {.request = std::move(visible),
         .source = no_source,
         .install_agent = job_.task.named_agent() ? std::bind_front(InstallAgent, std::ref(steps_))
                                                  : AgentInstaller(),
         .withholds_grants = job_.task.withhold_grants(),
         .record = std::bind_front(&Journal::Record, &journal_),
         .spent = Spending(job_.run.usage()),
         .stop = steps_.stop(),
         .container = LimitsOfWork()});
    ASSIGN_OR_RETURN(work_, engine->Propose({.attempt_number = attempt_number}));
    lost_budget_ = engine->RanOutOfBudget() && journal_.HasLostSomeOf(job_.run.usage());
    return absl::OkStatus();
  }

  absl::Status PrepareVerifier(Workspace& container) const {
    RETURN_IF_ERROR(Enter(container, harbor().verifier(), harbor().verifier().env()));
    return container.Upload(v1::AREA_ROOT, VerifierFiles(files_, image_tests_));
  }

  absl::StatusOr<Rewards> Verify() {
    ASSIGN_OR_RETURN(v1::Attempt attempt, journal_.Begin(v1::PHASE_VERIFIER));
    const absl::StatusOr<Rewards> rewards = RunVerifier(attempt);
    const bool passed = rewards.ok() && rewards->result.reward() >= 1;
    RETURN_IF_ERROR(journal_.End(attempt, passed, rewards.status()));
    if (lost_budget_ && !passed) return BudgetLostError();
    return rewards;
  }

  absl::StatusOr<Rewards> RunVerifier(v1::Attempt& attempt) {
    RETURN_IF_ERROR(PrepareVerifier(*container_));
    RETURN_IF_ERROR(RunScript("/tests/test.sh", request().timeouts().test(), attempt));
    const v1::Exit& exit = attempt.command().exit();
    if (exit.outcome() != v1::OUTCOME_EXITED && exit.outcome() != v1::OUTCOME_SIGNALLED) {
      return Rewards::None(exit.outcome() == v1::OUTCOME_TIMED_OUT
                               ? v1::HarborResult::FAILURE_TIMED_OUT
                               : v1::HarborResult::FAILURE_STOPPED,
                           DescribeExit(exit));
    }
    ASSIGN_OR_RETURN(Rewards rewards, ReadRewards(*container_, settings_.engines->secrets));
    if (rewards.result.failure() == v1::HarborResult::FAILURE_MISSING) {
      details_ = absl::StrCat(" It ", DescribeExit(exit), ".", LastLineOf(attempt.command()));
    }
    return rewards;
  }

  // As the attempt's command.
  absl::Status RunScript(const std::string& path, int seconds, v1::Attempt& attempt) {
    Step<v1::CommandResult> step(
        settings_.log_cap, steps_.stop(),
        [&](CommandLog& log, const std::stop_token&) { return RunMasked(path, seconds, log); });
    ASSIGN_OR_RETURN(*attempt.mutable_command(), journal_.Follow(step, attempt));
    const auto& refused = attempt.command().exit().refused_hosts();
    if (refused.empty()) return absl::OkStatus();
    return journal_.Warn(
        absl::StrCat(path, " was kept from reaching ", absl::StrJoin(refused, ", "), "."));
  }

  absl::StatusOr<v1::CommandResult> RunMasked(const std::string& path, int seconds,
                                              CommandLog& log) {
    const Secrets& secrets = settings_.engines->secrets;
    std::string pending;
    const auto mask = [&](v1::Stream, absl::string_view data) {
      absl::StrAppend(&pending, data);
      log.Append(v1::STREAM_STDOUT, secrets.TakeMasked(pending));
    };
    v1::CommandResult result;
    // An image may have no bash.
    for (const char* shell : {"bash", "sh"}) {
      CommandLog unmasked(0);
      const Command command{.argv = ArgvOf({shell, "-c", path + " 2>&1"}),
                            .timeout_seconds = seconds};
      ASSIGN_OR_RETURN(result, container_->Run(command, unmasked, mask));
      if (result.exit().outcome() != v1::OUTCOME_NOT_STARTED) break;
    }
    log.Append(v1::STREAM_STDOUT, pending);
    log.CopyTo(result);
    for (std::string& host : *result.mutable_exit()->mutable_refused_hosts())
      host = secrets.Mask(host);
    return result;
  }

  // Whether a verifier could start in a new container, and cannot in this one. To call that a fault
  // of ours would give the engine another try.
  bool IsContainersFault(const absl::Status& fault) {
    const auto is_passing = [](const absl::Status& status) {
      return absl::IsCancelled(status) || absl::IsUnavailable(status) ||
             absl::IsResourceExhausted(status);
    };
    const auto probe = [&](Workspace& container) -> absl::Status {
      RETURN_IF_ERROR(PrepareVerifier(container));
      const Command nothing{.argv = ArgvOf({"true"}), .timeout_seconds = kProbeSeconds};
      return container.Execute(nothing).status();
    };
    if (is_passing(fault)) return false;
    if (const absl::Status own = probe(*container_); own.ok() || is_passing(own)) return false;
    absl::StatusOr<Workspace> fresh = steps_.workspaces().Fork(Lease(), {}, steps_.stop());
    return fresh.ok() && probe(*fresh).ok();
  }

  const Job& job_;
  const Tree& files_;
  const RunSettings& settings_;
  Steps& steps_;
  Journal& journal_;
  std::optional<Workspace> container_;
  Tree image_tests_;
  Proposal work_;
  // The model's budget ran out, and had partly gone on a container that a restart lost.
  bool lost_budget_ = false;
  std::string details_;
};

}  // namespace

void PlaceHarborTask(const v1::HarborTask& harbor, v1::Placement& placement) {
  placement.set_whole_image(true);
  placement.set_image_repo_path(harbor.workdir());
  *placement.mutable_resources() = harbor.resources();
}

absl::StatusOr<Conclusion> RunHarborTrial(const Job& job, const Tree& files,
                                          const EngineFactory& make_engine,
                                          const RunSettings& settings, Steps& steps,
                                          Journal& journal, RunStore& store) {
  HarborTrial trial(job, files, settings, steps, journal);
  ASSIGN_OR_RETURN(const Rewards rewards, trial.Run(make_engine));
  const v1::HarborResult& result = rewards.result;
  RETURN_IF_ERROR(store.Amend(job.run.id(), [&](v1::Run& run) { *run.mutable_harbor() = result; }));
  const v1::Verdict judged = result.reward() >= 1 ? v1::VERDICT_FIXED : v1::VERDICT_NOT_FIXED;
  return Conclusion{result.has_reward() ? judged : v1::VERDICT_NO_REWARD,
                    absl::StrCat("The verifier ", rewards.text, ".", trial.details())};
}

}  // namespace fixrunner::orchestrator
