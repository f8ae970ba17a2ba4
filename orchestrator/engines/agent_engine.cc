
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/engines/briefing.h"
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
// An agent finds the source by itself, and many take their task as one argument.
constexpr size_t kTaskBytes = 24'000;
constexpr size_t kLastWordsBytes = 400;

struct AgentEnd {
  v1::Exit exit;
  // What it printed past the log's cap.
  std::string overflow;
};

std::string DescribeEnd(const v1::Exit& exit) {
  std::string text = absl::StrCat("The agent ", DescribeExit(exit), ".");
  if (exit.outcome() == v1::OUTCOME_TIMED_OUT) text += " AGENT_TIMEOUT_SECONDS decides that.";
  if (!exit.refused_hosts().empty()) {
    absl::StrAppend(&text, " It was kept from reaching ", absl::StrJoin(exit.refused_hosts(), ", "),
                    "; AGENT_ALLOWED_HOSTS decides that.");
  }
  return text;
}

class AgentEngine final : public Engine {
 public:
  AgentEngine(EngineContext context, const EngineSettings& settings)
      : context_(std::move(context)),
        settings_(settings),
        recorder_(context_.record, settings.secrets) {}

  absl::StatusOr<Proposal> Propose(const Feedback& feedback) override {
    recorder_.BeginAttempt(feedback.attempt_number);
    RETURN_IF_ERROR(HandOverTask(feedback));
    ASSIGN_OR_RETURN(const v1::Exit exit, RunAgent());
    if (exit.outcome() == v1::OUTCOME_NOT_STARTED) {
      return FailedPrecondition(
          DescribeEnd(exit),
          " If it is installed outside the system's folders, add its folder to "
          "AGENT_READ_ONLY_PATHS.");
    }
    ASSIGN_OR_RETURN(Proposal proposal, workspace_->Harvest());
    if (proposal.rejected) return proposal;
    if (proposal.change.empty()) {
      proposal.summary = absl::StrCat(DescribeEnd(exit), " It changed nothing.", LastWords());
      return proposal;
    }
    if (!Succeeded(exit)) proposal.warnings.push_back(DescribeEnd(exit));
    proposal.summary = "The agent's changes";
    return proposal;
  }

 private:
  // Each run of the agent starts with no memory, so it gets the whole task again.
  absl::Status HandOverTask(const Feedback& feedback) {
    std::string last_attempt;
    if (workspace_ == nullptr) {
      ASSIGN_OR_RETURN(EngineWorkspace opened, EngineWorkspace::Open(context_, settings_.secrets));
      workspace_ = std::make_unique<EngineWorkspace>(std::move(opened));
      task_ = DescribeTask(context_, feedback, kTaskBytes);
    } else {
      last_attempt = "\n# Your last attempt\n\n" + DescribeFeedback(feedback, kTaskBytes / 3);
    }
    RETURN_IF_ERROR(recorder_.Add(Entry::KIND_USER, task_ + last_attempt));
    return workspace_->workspace().Upload(v1::AREA_SCRATCH,
                                          {{kTaskFile, File(task_ + last_attempt)}});
  }

  absl::StatusOr<AgentEnd> Execute(CommandLog& log) {
    Command command{.argv = context_.request.agent(),
                    .environment = settings_.agent_environment,
                    .timeout_seconds = settings_.agent_timeout_seconds,
                    .agent_grants = true};
    command.environment["FIXRUNNER_TASK"] =
        absl::StrCat(workspace_->workspace().info().scratch_path(), "/", kTaskFile);
    command.environment["FIXRUNNER_PHASE"] =
        context_.phase == EnginePhase::kReproduce ? "reproduce" : "repair";
    command.environment["FIXRUNNER_CANDIDATE"] = absl::StrCat(context_.candidate);
    CappedLog whole(settings_.log_cap);
    const auto append = [&](absl::string_view masked) {
      log.Append(v1::STREAM_STDOUT, masked);
      whole.Append(masked);
    };
    std::map<v1::Stream, std::string> pending;
    ASSIGN_OR_RETURN(v1::Exit exit, workspace_->workspace().Execute(
                                        command, [&](v1::Stream stream, absl::string_view data) {
                                          absl::StrAppend(&pending[stream], data);
                                          append(settings_.secrets.TakeMasked(pending[stream]));
                                        }));
    for (const auto& [stream, rest] : pending) append(rest);
    for (std::string& host : *exit.mutable_refused_hosts()) host = settings_.secrets.Mask(host);
    return AgentEnd{std::move(exit), whole.Overflow()};
  }

  absl::StatusOr<v1::Exit> RunAgent() {
    last_output_.clear();
    Step<AgentEnd> step(settings_.log_cap, context_.stop,
                        [this](CommandLog& log, const std::stop_token&) { return Execute(log); });
    for (bool ended = false; !ended;) {
      ended = step.EndsWithin(std::chrono::milliseconds(200));
      RETURN_IF_ERROR(RecordOutput(step.log().TakeNew(v1::STREAM_STDOUT)));
    }
    ASSIGN_OR_RETURN(const AgentEnd end, step.Take());
    RETURN_IF_ERROR(RecordOutput(end.overflow));
    Entry notice;
    notice.set_kind(Entry::KIND_NOTICE);
    notice.set_text(DescribeEnd(end.exit));
    notice.set_duration_ms(end.exit.duration_ms());
    notice.set_is_error(!Succeeded(end.exit));
    RETURN_IF_ERROR(recorder_.Add(std::move(notice)));
    return end.exit;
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
  std::unique_ptr<EngineWorkspace> workspace_;
  std::string task_;
  std::string last_output_;
};

}  // namespace

std::unique_ptr<Engine> MakeAgentEngine(EngineContext context, const EngineSettings& settings) {
  return std::make_unique<AgentEngine>(std::move(context), settings);
}

}  // namespace fixrunner::orchestrator
