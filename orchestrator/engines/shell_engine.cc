#include "orchestrator/engines/shell_engine.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/engines/dialogue.h"
#include "orchestrator/engines/prompt_text.h"
#include "orchestrator/engines/toolbox.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int64_t kUsualShellSeconds = 180;

class ShellEngine final : public Engine {
 public:
  ShellEngine(EngineContext context, const EngineSettings& settings)
      : context_(std::move(context)),
        settings_(settings),
        recorder_(context_.record, settings.secrets),
        dialogue_({.model = context_.request.model(),
                   .system = std::string(PromptText("shell_system.md")),
                   .tools = ToolsIn("shell_tools.json")},
                  settings, context_.spent, recorder_, context_.stop) {}

  absl::StatusOr<Proposal> Propose(const Feedback& feedback) override {
    if (settings_.model == nullptr) {
      return FailedPrecondition("No model is configured: ", kHowToSetModel);
    }
    recorder_.BeginAttempt(feedback.attempt_number);
    deadline_ = absl::Now() + absl::Seconds(context_.container->timeout_seconds);
    RETURN_IF_ERROR(dialogue_.Say(context_.request.instruction()));
    ASSIGN_OR_RETURN(const std::string stopped, Work());
    Proposal proposal{.warnings = {dialogue_.warnings().begin(), dialogue_.warnings().end()},
                      .timed_out = timed_out_,
                      .left_processes = left_processes_};
    if (stopped.empty()) return proposal;
    RETURN_IF_ERROR(recorder_.Add(v1::TranscriptEntry::KIND_NOTICE, stopped));
    proposal.warnings.push_back(stopped);
    return proposal;
  }

  bool RanOutOfBudget() const override { return ran_out_; }

 private:
  // Gives why the model was stopped, or nothing if it finished.
  absl::StatusOr<std::string> Work() {
    const auto call_tool = [this](const ToolUse& call) { return AnswerTo(call, Call(call)); };
    for (int stumbles = 0; stumbles <= Dialogue::kMaxStumbles;) {
      timed_out_ = TimeLeft() <= absl::ZeroDuration();
      if (std::string spent = dialogue_.budget().WhySpent(); !spent.empty()) {
        ran_out_ = dialogue_.budget().HasNoTokensOrMoney();
        return spent;
      }
      if (timed_out_) {
        return absl::StrCat("The model timed out after ",
                            Counted(context_.container->timeout_seconds, "second"), ". ",
                            context_.container->timeout_origin, " decides that.");
      }
      ASSIGN_OR_RETURN(const ModelReply reply, dialogue_.TakeTurn(call_tool));
      if (!reply.cut_short && reply.message.calls.empty()) return "";
      stumbles = reply.cut_short ? stumbles + 1 : 0;
    }
    return "The model was stopped, since its replies were cut off again and again.";
  }

  absl::StatusOr<CallResult> Call(const ToolUse& call) {
    if (call.name != "bash") return Invalid("there is no tool ", Quoted(call.name), ", only bash");
    ASSIGN_OR_RETURN(const nlohmann::json arguments, ArgumentsOf(call));
    ASSIGN_OR_RETURN(const std::string command, TextArgument(arguments, "command"));
    ASSIGN_OR_RETURN(const int64_t asked,
                     IntegerArgument(arguments, "timeout", kUsualShellSeconds));
    const int64_t left = absl::ToInt64Seconds(absl::Ceil(TimeLeft(), absl::Seconds(1)));
    if (left <= 0) return Invalid("nothing was run, since the time is up");
    const auto seconds = static_cast<int>(std::clamp<int64_t>(asked, 1, left));
    ASSIGN_OR_RETURN(ShellCall ended, CallShell(*context_.container->workspace, command, seconds,
                                                dialogue_.ResultBytes()));
    if (ended.left_processes) {
      left_processes_ = true;
      ended.result.text += "\n[The processes that it left running were ended.]";
    }
    return std::move(ended.result);
  }

  absl::Duration TimeLeft() const {
    return std::min(deadline_ - absl::Now(), dialogue_.budget().time_left());
  }

  const EngineContext context_;
  const EngineSettings& settings_;
  Recorder recorder_;
  Dialogue dialogue_;
  absl::Time deadline_;
  bool timed_out_ = false;
  bool left_processes_ = false;
  bool ran_out_ = false;
};

}  // namespace

std::unique_ptr<Engine> MakeShellEngine(EngineContext context, const EngineSettings& settings) {
  return std::make_unique<ShellEngine>(std::move(context), settings);
}

}  // namespace fixrunner::orchestrator
