
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/engines/agent_events.h"
#include "orchestrator/engines/briefing.h"
#include "orchestrator/engines/budget.h"
#include "orchestrator/engines/engine.h"
#include "orchestrator/engines/engine_settings.h"
#include "orchestrator/engines/engine_workspace.h"
#include "orchestrator/engines/recorder.h"
#include "orchestrator/verdict/judge.h"
#include "orchestrator/verdict/wording.h"
#include "orchestrator/workspaces/step.h"

namespace fixrunner::orchestrator {
namespace {

using Entry = v1::TranscriptEntry;

constexpr char kTaskFile[] = "task.md";
constexpr char kUnwrapped[] = "unwrapped.py";
// An agent finds the source by itself, and many take their task as one argument.
constexpr size_t kTaskBytes = 24'000;
constexpr size_t kLastWordsBytes = 400;

struct AgentEnd {
  v1::Exit exit;
  // What it printed past the log's cap.
  std::string overflow;
  // What a named agent reports.
  v1::Usage usage;
};

class AgentEngine final : public Engine {
 public:
  AgentEngine(EngineContext context, const EngineSettings& settings)
      : context_(std::move(context)),
        settings_(settings),
        recorder_(context_.record, settings.secrets),
        named_(context_.install_agent ? RecipeOf(context_.request.agent()) : nullptr) {}

  absl::StatusOr<Proposal> Propose(const Feedback& feedback) override {
    recorder_.BeginAttempt(feedback.attempt_number);
    RETURN_IF_ERROR(HandOverTask(feedback));
    if (named_ != nullptr && !installed_) RETURN_IF_ERROR(SetUpNamedAgent());
    ASSIGN_OR_RETURN(const AgentEnd end, RunAgent());
    const v1::Exit& exit = end.exit;
    if (exit.outcome() == v1::OUTCOME_NOT_STARTED && named_ == nullptr) {
      return FailedPrecondition(
          DescribeEnd(exit),
          context_.withholds_grants
              ? ""
              : " If it is installed outside the system's folders, add its folder to "
                "AGENT_READ_ONLY_PATHS.");
    }
    if (context_.container) return ConcludeInContainer(end);
    ASSIGN_OR_RETURN(Proposal proposal, workspace_->Harvest());
    if (proposal.rejected) return proposal;
    if (proposal.change.empty()) {
      RETURN_IF_ERROR(CheckHadReply(end));
      proposal.summary =
          absl::StrCat(DescribeEnd(exit), " It changed nothing.", WhichProgram(), LastWords());
      return proposal;
    }
    if (!Succeeded(exit)) proposal.warnings.push_back(DescribeEnd(exit));
    proposal.summary = "The agent's changes";
    return proposal;
  }

 private:
  Workspace& workspace() {
    return context_.container ? *context_.container->workspace : workspace_->workspace();
  }

  // A wrong key or a server that is down says nothing of what the model can do.
  absl::Status CheckHadReply(const AgentEnd& end) const {
    if (named_ == nullptr || Succeeded(end.exit) || end.exit.outcome() == v1::OUTCOME_TIMED_OUT ||
        end.usage.output_tokens() > 0) {
      return absl::OkStatus();
    }
    return FailedPrecondition(DescribeEnd(end.exit), " It reports no reply from ", grant_.server,
                              ".", LastWords());
  }

  absl::StatusOr<Proposal> ConcludeInContainer(const AgentEnd& end) const {
    // One that is killed reports nothing, however much it has done.
    if (end.exit.outcome() == v1::OUTCOME_EXITED || end.exit.outcome() == v1::OUTCOME_NOT_STARTED) {
      RETURN_IF_ERROR(CheckHadReply(end));
    }
    Proposal proposal{.timed_out = end.exit.outcome() == v1::OUTCOME_TIMED_OUT,
                      .left_processes = end.exit.left_processes()};
    if (!Succeeded(end.exit)) proposal.warnings.push_back(DescribeEnd(end.exit));
    return proposal;
  }

  std::string DescribeEnd(const v1::Exit& exit) const {
    std::string text = absl::StrCat("The agent ", DescribeExit(exit), ".");
    const std::optional<Container>& container = context_.container;
    if (exit.outcome() == v1::OUTCOME_TIMED_OUT) {
      absl::StrAppend(&text, " ", container ? container->timeout_origin : "AGENT_TIMEOUT_SECONDS",
                      " decides that.");
    }
    if (!exit.refused_hosts().empty()) {
      absl::StrAppend(&text, " It was kept from reaching ",
                      absl::StrJoin(exit.refused_hosts(), ", "),
                      named_ != nullptr || container ? "." : "; AGENT_ALLOWED_HOSTS decides that.");
    }
    return text;
  }

  std::string WhichProgram() const {
    if (named_ != nullptr || RecipeOf(context_.request.agent()) == nullptr) return "";
    return " It was the machine's own program of that name; name a model to get the one that "
           "fixrunner installs.";
  }

  absl::Status SetUpNamedAgent() {
    ASSIGN_OR_RETURN(grant_, settings_.agent_access.GrantFor(*named_, context_.request.model()));
    // A store that fails shows below.
    const auto announce = [&](const std::string& what) {
      recorder_.Add(Entry::KIND_NOTICE, absl::StrCat("Installing ", what, ".")).IgnoreError();
    };
    ASSIGN_OR_RETURN(installed_, context_.install_agent(*named_, workspace(), announce));
    RETURN_IF_ERROR(workspace().Upload(v1::AREA_SCRATCH,
                                       {{kUnwrapped, File(std::string(AgentsText(kUnwrapped)))}}));
    installed_->grants.add_hosts(grant_.server);
    grant_.environment.merge(installed_->environment);
    return recorder_.Add(
        Entry::KIND_NOTICE,
        absl::StrCat(named_->name, " ", named_->version, " may reach only ", grant_.server, ".",
                     settings_.budget.cost_usd ? " MODEL_MAX_COST_USD does not bind it." : ""));
  }

  Command AgentCommand() const {
    Command command{.argv = context_.request.agent(),
                    .timeout_seconds = settings_.agent_timeout_seconds,
                    .agent_grants = !context_.withholds_grants};
    if (context_.container) command.timeout_seconds = context_.container->timeout_seconds;
    if (named_ != nullptr) {
      command.argv = ArgvOf({"sh", "-ec", named_->start});
      command.environment = grant_.environment;
      command.named_agent = &installed_->grants;
    } else if (command.agent_grants) {
      command.environment = settings_.agent_environment;
    }
    return command;
  }

  // Each run of the agent starts with no memory, so it gets the whole task again.
  absl::Status HandOverTask(const Feedback& feedback) {
    std::string last_attempt;
    if (context_.container) {
      task_ = context_.request.instruction();
    } else if (workspace_ == nullptr) {
      ASSIGN_OR_RETURN(EngineWorkspace opened, EngineWorkspace::Open(context_, settings_.secrets));
      workspace_ = std::make_unique<EngineWorkspace>(std::move(opened));
      task_ = DescribeTask(context_, feedback, kTaskBytes);
    } else {
      last_attempt = "\n# Your last attempt\n\n" + DescribeFeedback(feedback, kTaskBytes / 3);
    }
    // Some take a message that begins so for a command of their own.
    if (named_ != nullptr && task_.find_first_of("/!") == 0) task_.insert(0, "# Task\n\n");
    RETURN_IF_ERROR(recorder_.Add(Entry::KIND_USER, task_ + last_attempt));
    return workspace().Upload(v1::AREA_SCRATCH, {{kTaskFile, File(task_ + last_attempt)}});
  }

  absl::StatusOr<AgentEnd> Execute(CommandLog& log) {
    Command command = AgentCommand();
    command.environment["FIXRUNNER_TASK"] =
        absl::StrCat(workspace().info().scratch_path(), "/", kTaskFile);
    command.environment["FIXRUNNER_PHASE"] =
        context_.phase == EnginePhase::kReproduce ? "reproduce" : "repair";
    command.environment["FIXRUNNER_CANDIDATE"] = absl::StrCat(context_.candidate);
    CappedLog whole(settings_.log_cap);
    const auto append = [&](absl::string_view masked) {
      log.Append(v1::STREAM_STDOUT, masked);
      whole.Append(masked);
    };
    std::map<v1::Stream, std::string> pending;
    std::optional<AgentEvents> events;
    if (named_ != nullptr) events.emplace(*named_);
    const auto sink = [&](v1::Stream stream, absl::string_view data) {
      pending[stream] +=
          events && stream == v1::STREAM_STDOUT ? events->Read(data) : std::string(data);
      append(settings_.secrets.TakeMasked(pending[stream]));
    };
    ASSIGN_OR_RETURN(v1::Exit exit, workspace().Execute(command, sink));
    if (events && !events->rest().empty()) sink(v1::STREAM_STDOUT, "\n");
    for (const auto& [stream, rest] : pending) append(rest);
    for (std::string& host : *exit.mutable_refused_hosts()) host = settings_.secrets.Mask(host);
    return AgentEnd{std::move(exit), whole.Overflow(), events ? events->usage() : v1::Usage()};
  }

  absl::StatusOr<AgentEnd> RunAgent() {
    last_output_.clear();
    Step<AgentEnd> step(settings_.log_cap, context_.stop,
                        [this](CommandLog& log, const std::stop_token&) { return Execute(log); });
    for (bool ended = false; !ended;) {
      ended = step.EndsWithin(std::chrono::milliseconds(200));
      RETURN_IF_ERROR(RecordOutput(step.log().TakeNew(v1::STREAM_STDOUT)));
    }
    ASSIGN_OR_RETURN(AgentEnd end, step.Take());
    RETURN_IF_ERROR(RecordOutput(end.overflow));
    Entry notice;
    notice.set_kind(Entry::KIND_NOTICE);
    notice.set_text(DescribeEnd(end.exit));
    notice.set_duration_ms(end.exit.duration_ms());
    notice.set_is_error(!Succeeded(end.exit));
    if (end.usage.input_tokens() > 0) *notice.mutable_usage() = Priced(end.usage);
    RETURN_IF_ERROR(recorder_.Add(std::move(notice)));
    return end;
  }

  // The operator's prices come before the agent's own.
  v1::Usage Priced(const v1::Usage& used) const {
    const std::optional<Prices> prices = settings_.PricesOf(grant_.model);
    if (!prices) return used;
    return Budget({}, prices, {})
        .Charge({.input = used.input_tokens(),
                 .output = used.output_tokens(),
                 .cache_read = used.cache_read_tokens(),
                 .cache_write = used.cache_write_tokens()},
                0);
  }

  absl::Status RecordOutput(const std::string& text) {
    if (text.empty()) return absl::OkStatus();
    last_output_ += text;
    last_output_.erase(0, last_output_.size() - std::min(last_output_.size(), kLastWordsBytes));
    return recorder_.Add(Entry::KIND_AGENT_OUTPUT, text);
  }

  std::string LastWords() const {
    absl::string_view line = absl::StripAsciiWhitespace(last_output_);
    line.remove_prefix(line.rfind('\n') + 1);
    return line.empty() ? "" : absl::StrCat(" Its last line: ", ToValidUtf8(line));
  }

  const EngineContext context_;
  const EngineSettings& settings_;
  Recorder recorder_;
  // Null for a command line.
  const AgentRecipe* const named_;
  AgentGrant grant_;
  std::optional<InstalledAgent> installed_;
  std::unique_ptr<EngineWorkspace> workspace_;
  std::string task_;
  std::string last_output_;
};

}  // namespace

std::unique_ptr<Engine> MakeAgentEngine(EngineContext context, const EngineSettings& settings) {
  return std::make_unique<AgentEngine>(std::move(context), settings);
}

}  // namespace fixrunner::orchestrator
