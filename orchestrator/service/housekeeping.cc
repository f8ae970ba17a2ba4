#include "orchestrator/service/housekeeping.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "api/json/enum_names.h"
#include "api/rules/finding.h"
#include "common/pause.h"
#include "common/process_limits.h"
#include "common/status.h"
#include "common/subprocess.h"
#include "orchestrator/executors/interpreter.h"
#include "orchestrator/executors/pool.h"
#include "orchestrator/intake/agent_choice.h"
#include "orchestrator/service/model_check.h"
#include "orchestrator/store/database.h"

namespace fixrunner::orchestrator {
namespace {

// A readiness probe wants a quick answer, whereas the owner may just have started the executor.
constexpr absl::Duration kProbeTimeout = absl::Milliseconds(200);
constexpr absl::Duration kStartTimeout = absl::Seconds(5);
// Enough for the first probe, which makes the connections.
constexpr absl::Duration kReadinessTimeout = absl::Milliseconds(500);

// Only the owner may have the whole database read.
std::vector<v1::Finding> CheckStorage(const Backend& backend, bool for_owner) {
  Database& database = backend.store.database();
  absl::Status stored = database.CheckWritable();
  if (stored.ok() && for_owner) stored = database.CheckIntegrity();
  std::vector<absl::Status> faults = {stored, UploadsOf(backend).Check()};
  // Only the command line needs it, and not for each run, so it may be read-only on purpose.
  const absl::Status temporary = TemporaryPlace().Look();
  if (for_owner && absl::IsResourceExhausted(temporary)) faults.push_back(temporary);
  std::erase_if(faults, [](const absl::Status& fault) { return fault.ok(); });
  std::vector<v1::Finding> findings;
  findings.reserve(faults.size());
  for (const absl::Status& fault : faults) {
    findings.push_back(MakeFinding("storage", v1::Finding::LEVEL_PROBLEM, fault.message(),
                                   absl::IsResourceExhausted(fault)
                                       ? "Free some room, as `fixrunner gc` does."
                                       : "Mend that, and restart the services."));
  }
  return findings;
}

v1::Finding CheckGit() {
  const absl::StatusOr<ToolResult> git = RunTool({.argv = {"git", "--version"}});
  if (!git.ok()) {
    return MakeFinding("git", v1::Finding::LEVEL_PROBLEM, git.status().message(),
                       "Install git, which lists folders and fetches URLs.");
  }
  return MakeFinding("git", v1::Finding::LEVEL_OK, git->out.substr(0, git->out.find('\n')));
}

// Starts both, since only that shows whether this machine's Node can run them.
absl::StatusOr<std::string> TryInterpreters(Interpreter& interpreter) {
  ASSIGN_OR_RETURN(const v1::InterpreterOffer offer, interpreter.Describe({}));
  v1::RunProgramRequest request;
  for (const v1::Language language : {v1::LANGUAGE_PYTHON, v1::LANGUAGE_JAVASCRIPT}) {
    request.mutable_program()->set_language(language);
    ASSIGN_OR_RETURN(const v1::RunProgramResponse response, interpreter.Run(request, {}));
    if (response.result().has_error()) return absl::InternalError(response.result().error());
  }
  return absl::StrCat(offer.python().version(), " and ", offer.javascript().version());
}

v1::Finding CheckInterpreters(Interpreter& interpreter) {
  const absl::StatusOr<std::string> versions = TryInterpreters(interpreter);
  if (versions.ok()) return MakeFinding("chat", v1::Finding::LEVEL_OK, *versions);
  return MakeFinding("chat", v1::Finding::LEVEL_WARNING, versions.status().message(),
                     "Only the chat needs the interpreters. Install Node 18 or later.");
}

absl::StatusOr<v1::PruneResponse> PruneAll(ExecutorPool& executors, int64_t older_than_seconds) {
  v1::PruneRequest request;
  request.set_older_than_seconds(older_than_seconds);
  v1::PruneResponse all;
  ASSIGN_OR_RETURN(const auto endpoints, executors.Answering(kStartTimeout));
  for (const auto& endpoint : endpoints) {
    ASSIGN_OR_RETURN(const v1::PruneResponse one, endpoint->executor().Prune(request));
    all.set_snapshots(all.snapshots() + one.snapshots());
    all.set_kept_workspaces(all.kept_workspaces() + one.kept_workspaces());
    all.set_bytes(all.bytes() + one.bytes());
  }
  return all;
}

// Runners are named here only because these public fields are each about one of them.
void DescribeRunners(const absl::StatusOr<v1::DescribeResponse>& executor, v1::Config& config) {
  if (!executor.ok()) {
    config.add_available_runners(v1::RUNNER_LOCAL);
    config.set_tensorlake_reason("the executor, which reads TENSORLAKE_API_KEY, does not answer");
    return;
  }
  config.set_tensorlake_reason("TENSORLAKE_API_KEY is not set");
  for (const v1::RunnerDescription& runner : executor->runners()) {
    config.add_available_runners(runner.runner());
    if (runner.runner() == v1::RUNNER_LOCAL) config.set_isolation(runner.isolation());
    if (runner.runner() == v1::RUNNER_TENSORLAKE) {
      config.set_tensorlake_image(runner.sandbox().image());
      config.clear_tensorlake_reason();
    }
  }
}

}  // namespace

v1::Runner DefaultRunner(const Settings& settings) {
  return ParseEnum<v1::Runner>(settings.Text(Setting::kRunnerDefault)).value();
}

Place UploadsOf(const Backend& backend) {
  return {"UPLOAD_ROOT", backend.settings.Path(Setting::kUploadRoot)};
}

v1::Readiness CheckReadiness(const Backend& backend) {
  v1::Readiness readiness;
  const absl::Status database = backend.store.database().CheckWritable();
  readiness.set_database(database.ok());
  for (const absl::Status& fault : {database, UploadsOf(backend).Check()}) {
    if (!fault.ok()) readiness.add_problems(std::string(fault.message()));
  }
  const auto executors = backend.executors.Answering(kReadinessTimeout);
  readiness.set_executors(executors.ok());
  if (!executors.ok()) return readiness;
  std::string disk_fault;
  for (const auto& endpoint : *executors) {
    disk_fault = endpoint->state().value_or(v1::CapacityState()).disk_fault();
    if (disk_fault.empty()) return readiness;
  }
  readiness.add_problems(disk_fault);
  return readiness;
}

v1::Config DescribeConfig(const Backend& backend, bool for_owner) {
  const Settings& settings = backend.settings;
  v1::Config config;
  config.set_allow_custom_repo_paths(settings.Flag(Setting::kAllowCustomRepoPaths));
  config.set_keep_workspaces(settings.Flag(Setting::kKeepWorkspaces));
  config.set_max_stdio_bytes(settings.Number(Setting::kMaxStdioBytes));
  config.set_default_runner(DefaultRunner(settings));
  config.set_model_provider(backend.engines.provider);
  config.set_model(backend.engines.default_model);
  if (backend.engines.model == nullptr) config.set_model_reason(std::string(kHowToSetModel));
  if (!for_owner) {
    for (const std::string& program : settings.List(Setting::kAllowedCommands)) {
      config.add_allowed_commands(program);
    }
    for (const std::string& registry : settings.List(Setting::kAllowedImageRegistries)) {
      config.add_allowed_image_registries(registry);
    }
  }
  const Policy policy = for_owner ? Policy::ForOwner() : Policy::ForNetwork(settings);
  *config.mutable_default_timeouts() = policy.default_timeouts;
  for (const AgentRecipe& agent : AgentRecipes()) {
    v1::Config::NamedAgent& named = *config.add_named_agents();
    named.set_name(agent.name);
    named.set_refusal(std::string(
        AdmitNamedAgent(agent, "", backend.engines.agent_access, policy).status().message()));
  }

  const absl::StatusOr<v1::DescribeResponse> executor =
      backend.executors.Describe({}, for_owner ? kStartTimeout : kProbeTimeout);
  config.set_executor_ready(executor.ok());
  DescribeRunners(executor, config);
  if (for_owner) {
    if (executor.ok()) *config.mutable_settings() = executor->settings();
    for (const auto& [key, value] : settings.ShapingRuns(kOrchestrator)) {
      (*config.mutable_settings())[key] = value;
    }
  }
  return config;
}

v1::DiagnoseResponse Diagnose(const Backend& backend, bool for_owner) {
  v1::DiagnoseResponse response;
  v1::DescribeRequest request;
  request.set_diagnose(true);
  const absl::StatusOr<v1::DescribeResponse> executor =
      backend.executors.Describe(request, kStartTimeout);
  if (executor.ok()) {
    *response.mutable_findings() = executor->findings();
    *response.add_findings() = CheckInterpreters(backend.interpreter);
  } else {
    *response.add_findings() =
        MakeFinding("executor", v1::Finding::LEVEL_PROBLEM, executor.status().message(),
                    "Start fixrunner-executor, and check EXECUTORS and EXECUTOR_TOKEN.");
  }
  for (v1::Finding& finding : CheckStorage(backend, for_owner)) {
    *response.add_findings() = std::move(finding);
  }
  if (const std::string limits = DescribeLowLimits(); !limits.empty()) {
    *response.add_findings() =
        MakeFinding("ulimit", v1::Finding::LEVEL_WARNING,
                    "the services and each run's commands inherit low limits", limits);
  }
  *response.add_findings() = CheckGit();
  *response.add_findings() = CheckModel(backend.engines);
  return response;
}

absl::StatusOr<v1::CollectGarbageResponse> CollectGarbage(const Backend& backend,
                                                          int64_t older_than_seconds) {
  if (older_than_seconds < 0) return Invalid("the age cannot be negative");
  // What takes no write goes first, so that a full disk has room again for the database's log.
  const absl::StatusOr<v1::PruneResponse> pruning = PruneAll(backend.executors, older_than_seconds);
  const int64_t early_bytes = backend.intake.RemoveUnusedTrees().value_or(0);
  ASSIGN_OR_RETURN(v1::CollectGarbageResponse removed,
                   backend.store.DeleteUpTo(absl::Now() - absl::Seconds(older_than_seconds)));
  ASSIGN_OR_RETURN(const int64_t tree_bytes, backend.intake.RemoveUnusedTrees());
  ASSIGN_OR_RETURN(const v1::PruneResponse pruned, pruning);
  removed.set_snapshots(pruned.snapshots());
  removed.set_kept_workspaces(pruned.kept_workspaces());
  removed.set_bytes(pruned.bytes() + early_bytes + tree_bytes);
  Database& database = backend.store.database();
  if (!database.CheckWritable().ok()) database.Shrink();
  for (const absl::Status& room : {database.CheckWritable(), UploadsOf(backend).Check()}) {
    if (!absl::IsResourceExhausted(room) || !removed.notes().empty()) continue;
    removed.add_notes(absl::StrCat("Even now ", room.message(), ". ",
                                   older_than_seconds > 0
                                       ? "`--older-than 0` removes recent runs and uploads too."
                                       : "Something else must make room there."));
  }
  return removed;
}

std::jthread StartRetention(const Backend& backend) {
  constexpr double kMaxDays = 36'500;
  const double days = backend.settings.Amount(Setting::kRetentionDays).value_or(0);
  if (days == 0) return {};
  const auto seconds = static_cast<int64_t>(std::min(days, kMaxDays) * 24 * 60 * 60);
  const std::chrono::seconds period(std::clamp<int64_t>(seconds, 1, int64_t{60} * 60));
  return std::jthread([backend, seconds, period](const std::stop_token& stop) {
    do {
      const auto removed = CollectGarbage(backend, seconds);
      if (!removed.ok()) {
        spdlog::warn("retention: {}", std::string(removed.status().message()));
      } else if (removed->runs() > 0) {
        spdlog::info("retention removed {} runs", removed->runs());
      }
    } while (Pause(period, stop));
  });
}

}  // namespace fixrunner::orchestrator
