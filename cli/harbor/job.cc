#include "cli/harbor/job.h"

#include <re2/re2.h>

#include <map>

#include "api/client/queries.h"
#include "api/json/building.h"
#include "api/json/trajectory.h"
#include "cli/commands/planning.h"
#include "common/files.h"
#include "common/ids.h"
#include "common/status.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;
using HarborJson = json::Json;
using Rewards = std::map<std::string, double>;

constexpr size_t kMaxTrialStemBytes = 32;

absl::Status WriteInJob(const fs::path& path, absl::string_view content) {
  std::error_code ignored;  // Writing says why.
  fs::create_directories(path.parent_path(), ignored);
  return WriteFile(path, content);
}

absl::Status WriteJsonInJob(const fs::path& path, const HarborJson& value) {
  return WriteInJob(path, json::Print(value, JsonLayout::kIndented) + "\n");
}

// Harbor's own names, where it has one.
std::string HarborAgentName(const v1::RunRequest& run) {
  switch (run.engine()) {
    case v1::ENGINE_REFERENCE:
      return "oracle";
    case v1::ENGINE_NONE:
      return "nop";
    case v1::ENGINE_PATCH:
      return "predictions";
    default:
      return run.agent().words().empty() ? "fixrunner"
                                         : fs::path(run.agent().words(0)).filename().string();
  }
}

// Any other task has a reward of 1 if it is fixed, and else 0.
Rewards RewardsOf(const v1::TaskResult& task, const v1::SampleResult& result) {
  if (!task.invalid_reason().empty() || !CountsInRate(result.verdict())) return {};
  const auto& written = result.harbor().rewards();
  if (!written.empty()) return {written.begin(), written.end()};
  return {{"reward", result.verdict() == v1::VERDICT_FIXED ? 1 : 0}};
}

// The type of Harbor's exception. Empty if all went as it should.
std::string ExceptionTypeOf(const v1::TaskResult& task, const v1::SampleResult& result) {
  if (!task.invalid_reason().empty()) return "InvalidTaskError";
  if (result.verdict() == v1::VERDICT_CANCELLED) return "CancelledError";
  if (result.verdict() == v1::VERDICT_INFRA_ERROR) return "InfrastructureError";
  switch (result.harbor().failure()) {
    case v1::HarborResult::FAILURE_UNSPECIFIED:
      return result.harbor().agent_timed_out() ? "AgentTimeoutError" : "";
    case v1::HarborResult::FAILURE_EMPTY:
      return "RewardFileEmptyError";
    case v1::HarborResult::FAILURE_MALFORMED:
      return "VerifierOutputParseError";
    case v1::HarborResult::FAILURE_TIMED_OUT:
      return "VerifierTimeoutError";
    default:
      return "RewardFileNotFoundError";
  }
}

HarborJson TokensOf(const v1::Usage& usage) {
  if (usage.input_tokens() == 0 && usage.output_tokens() == 0) return HarborJson::object();
  return {{"n_input_tokens", usage.input_tokens()},
          {"n_cache_tokens", usage.cache_read_tokens()},
          {"n_output_tokens", usage.output_tokens()},
          {"cost_usd", usage.has_cost_usd() ? HarborJson(usage.cost_usd()) : HarborJson()}};
}

HarborJson TimingOf(const v1::CommandResult& command) {
  return {{"started_at", json::TimeJson(command.started_at())},
          {"finished_at", json::TimeJson(command.finished_at())}};
}

class HarborJob {
 public:
  HarborJob(const v1::Eval& eval, Client& client, const fs::path& out)
      : eval_(eval),
        client_(client),
        folder_(fs::absolute(out).lexically_normal() / "jobs" / eval.id()),
        agent_name_(HarborAgentName(eval.plan().run())),
        model_(eval.plan().run().model()),
        dataset_(eval.plan().name().empty() ? "adhoc" : eval.plan().name()) {}

  absl::Status WriteAll() {
    // What an earlier --out wrote for a sample that has since been tried again.
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
    HarborJson tasks = HarborJson::array();
    for (const v1::TaskResult& task : eval_.tasks()) {
      tasks.push_back(TaskConfig(task));
      for (int sample = 1; sample <= task.samples_size(); ++sample) {
        RETURN_IF_ERROR(WriteTrial(task, tasks.size(), sample));
      }
    }
    RETURN_IF_ERROR(WriteJsonInJob(folder_ / "config.json",
                                   {{"job_name", eval_.id()},
                                    {"jobs_dir", folder_.parent_path().string()},
                                    {"n_attempts", eval_.plan().samples()},
                                    {"n_concurrent_trials", std::max(eval_.plan().jobs(), 1)},
                                    {"agents", HarborJson::array({AgentConfig()})},
                                    {"tasks", std::move(tasks)}}));
    return WriteJsonInJob(folder_ / "result.json", Result());
  }

 private:
  HarborJson AgentConfig() const {
    return {{"name", agent_name_}, {"model_name", json::TextOrNull(model_)}};
  }

  HarborJson TaskConfig(const v1::TaskResult& task) const {
    const std::string& path = task.harbor_origin().path();
    return {{"path", path.empty() ? task.id() : path}, {"source", dataset_}};
  }

  absl::Status WriteTrial(const v1::TaskResult& task, size_t position, int sample) {
    const v1::SampleResult& result = task.samples(sample - 1);
    const std::string exception = ExceptionTypeOf(task, result);
    if (result.verdict() == v1::VERDICT_UNSPECIFIED && exception.empty()) return absl::OkStatus();
    std::string name = task.id();
    RE2::GlobalReplace(&name, R"(^\.|[^\w.-])", "_");
    name = absl::StrCat(name.substr(0, kMaxTrialStemBytes), "__", position, "-", sample);
    const fs::path folder = folder_ / name;

    const HarborJson config = {{"task", TaskConfig(task)},
                               {"trial_name", name},
                               {"trials_dir", folder_.string()},
                               {"agent", AgentConfig()},
                               {"job_id", eval_.id()}};
    const std::string& checksum = task.harbor_origin().checksum();
    HarborJson trial = {
        {"id", NewUuid()},
        {"task_name", task.id()},
        {"trial_name", name},
        {"trial_uri", FileUrlOf(folder)},
        {"task_id", {{"path", config["task"]["path"]}}},
        {"source", dataset_},
        {"task_checksum", checksum},
        {"config", config},
        {"agent_info", {{"name", agent_name_}, {"version", "fixrunner " FIXRUNNER_VERSION}}},
        {"agent_result", TokensOf(result.usage())}};
    if (!model_.empty()) trial["agent_info"]["model_info"] = {{"name", model_}};
    trial["agent_result"]["metadata"] = {{"run_id", json::TextOrNull(result.run_id())},
                                         {"verdict", json::Name(result.verdict())}};
    // A check's run is the reference's, and no trial of this agent.
    if (!result.run_id().empty() && result.run_id() != task.check().run_id()) {
      trial["id"] = result.run_id();
      RETURN_IF_ERROR(AddRun(result.run_id(), folder, trial));
    }
    if (!exception.empty()) {
      trial["exception_info"] = {
          {"exception_type", exception},
          {"exception_message",
           task.invalid_reason().empty() ? result.message() : task.invalid_reason()},
          {"exception_traceback", ""},
          {"occurred_at", trial.value("finished_at", json::TimeJson(eval_.updated_at()))}};
      exceptions_[exception].push_back(name);
      ++errors_;
    }
    ++trials_;
    RETURN_IF_ERROR(AddRewards(RewardsOf(task, result), folder, trial));
    RETURN_IF_ERROR(WriteJsonInJob(folder / "config.json", config));
    return WriteJsonInJob(folder / "result.json", trial);
  }

  absl::Status AddRewards(const Rewards& rewards, const fs::path& folder, HarborJson& trial) {
    if (rewards.empty()) return absl::OkStatus();
    trial["verifier_result"] = {{"rewards", rewards}};
    ++rewarded_;
    for (const auto& [key, value] : rewards) {
      sums_[key] += value;
      by_reward_[key][HarborJson(value).dump()].push_back(folder.filename());
    }
    const bool is_plain = rewards.size() == 1 && rewards.contains("reward");
    return is_plain ? WriteJsonInJob(folder / "verifier/reward.txt", rewards.at("reward"))
                    : WriteJsonInJob(folder / "verifier/reward.json", rewards);
  }

  // A run that has been deleted adds nothing.
  absl::Status AddRun(const std::string& id, const fs::path& folder, HarborJson& trial) const {
    const absl::StatusOr<v1::Run> run = ReadRun(client_, id, /*brief=*/false);
    if (!run.ok()) return absl::IsNotFound(run.status()) ? absl::OkStatus() : run.status();
    trial["started_at"] = json::TimeJson(run->created_at());
    trial["finished_at"] = json::TimeJson(run->updated_at());
    for (const v1::Attempt& attempt : run->attempts()) {
      const bool is_solution = attempt.phase() == v1::PHASE_SOLUTION;
      const bool is_verifier =
          attempt.phase() == v1::PHASE_VERIFIER || attempt.phase() == v1::PHASE_AFTER_PATCH;
      if (!attempt.has_command() || !(is_solution || is_verifier)) continue;
      trial[is_solution ? "agent_execution" : "verifier"] = TimingOf(attempt.command());
      RETURN_IF_ERROR(
          WriteInJob(folder / (is_solution ? "agent/oracle.txt" : "verifier/test-stdout.txt"),
                     attempt.command().stdout() + attempt.command().stderr()));
    }
    if (run->engine() != v1::ENGINE_MODEL && run->engine() != v1::ENGINE_AGENT) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const auto transcript, ReadTranscript(client_, id));
    const absl::StatusOr<std::string> trajectory = ToTrajectory(*run, transcript);
    return trajectory.ok() ? WriteInJob(folder / "agent/trajectory.json", *trajectory + "\n")
                           : absl::OkStatus();
  }

  // Harbor's mean: over the trials that have a reward, with 0 for a name that one of them lacks.
  HarborJson Metrics() const {
    HarborJson means;
    for (const auto& [key, sum] : sums_) means[sums_.size() == 1 ? "mean" : key] = sum / rewarded_;
    return sums_.empty() ? HarborJson::array() : HarborJson::array({means});
  }

  HarborJson Result() const {
    const v1::EvalStatistics& statistics = eval_.statistics();
    HarborJson pass_at_k = HarborJson::object();
    for (int k = 2; k <= statistics.pass_at_k_size(); ++k) {
      pass_at_k[absl::StrCat(k)] = statistics.pass_at_k(k - 1);
    }
    const auto cancelled = exceptions_.find("CancelledError");
    HarborJson stats = {
        {"n_completed_trials", trials_},
        {"n_errored_trials", errors_},
        {"n_pending_trials", statistics.samples() - trials_},
        {"n_cancelled_trials", cancelled == exceptions_.end() ? 0 : cancelled->second.size()}};
    stats.update(TokensOf(statistics.usage()));
    stats["evals"][absl::StrCat(agent_name_, "__", model_, model_.empty() ? "" : "__", dataset_)] =
        {{"n_trials", rewarded_},  {"n_errors", errors_},        {"metrics", Metrics()},
         {"pass_at_k", pass_at_k}, {"reward_stats", by_reward_}, {"exception_stats", exceptions_}};
    const HarborJson updated = json::TimeJson(eval_.updated_at());
    return {{"id", eval_.id()},
            {"started_at", json::TimeJson(eval_.created_at())},
            {"updated_at", updated},
            {"finished_at", eval_.state() == v1::Eval::STATE_FINISHED ? updated : HarborJson()},
            {"n_total_trials", statistics.samples()},
            {"stats", std::move(stats)}};
  }

  using TrialNames = std::map<std::string, std::vector<std::string>>;

  const v1::Eval& eval_;
  Client& client_;
  const fs::path folder_;
  const std::string agent_name_;
  const std::string model_;
  const std::string dataset_;
  int trials_ = 0;
  int errors_ = 0;
  int rewarded_ = 0;
  Rewards sums_;
  // By the reward's name, and then by its value.
  std::map<std::string, TrialNames> by_reward_;
  TrialNames exceptions_;
};

}  // namespace

absl::Status WriteHarborJob(const v1::Eval& eval, Client& client, const fs::path& folder) {
  return HarborJob(eval, client, folder).WriteAll();
}

}  // namespace fixrunner::cli
