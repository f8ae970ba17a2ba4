
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/engines/briefing.h"
#include "orchestrator/engines/budget.h"
#include "orchestrator/engines/conversation.h"
#include "orchestrator/engines/engine.h"
#include "orchestrator/engines/env_files.h"
#include "orchestrator/engines/prompt_text.h"
#include "orchestrator/engines/recorder.h"
#include "orchestrator/engines/toolbox.h"
#include "orchestrator/patches/apply.h"
#include "orchestrator/patches/file_diff.h"

namespace fixrunner::orchestrator {
namespace {

using Entry = v1::TranscriptEntry;

constexpr size_t kMaxResultBytes = 16'000;
constexpr size_t kSummaryBytes = 300;
constexpr int kShortestCommandSeconds = 120;
// How often in a row a reply that is cut short, or a diff that does not apply, is sent back.
constexpr int kMaxStumbles = 2;

Entry EntryOf(const Message& reply) {
  Entry entry;
  entry.set_kind(Entry::KIND_MODEL);
  entry.set_text(reply.text);
  entry.set_reasoning(reply.reasoning);
  for (const ToolUse& call : reply.calls) {
    Entry::ToolCall& recorded = *entry.add_tool_calls();
    recorded.set_id(call.id);
    recorded.set_name(call.name);
    recorded.set_arguments(call.arguments);
  }
  return entry;
}

// The start of a reply, up to any code in it, on one line.
std::string Gist(absl::string_view text) {
  for (const absl::string_view end : {"```", "diff --git", "--- "}) {
    text = text.substr(0, text.find(end));
  }
  std::string line = absl::StrReplaceAll(text.substr(0, 2 * kSummaryBytes), {{"\n", " "}});
  absl::RemoveExtraAsciiWhitespace(&line);
  return Shortened(line, kSummaryBytes);
}

bool HoldsDiff(absl::string_view text) {
  const absl::StatusOr<ParsedDiff> parsed = ParseDiff(text);
  return parsed.ok() ? !parsed->files.empty() : absl::StrContains(text, "\n@@");
}

class ModelEngine final : public Engine {
 public:
  ModelEngine(EngineContext context, const EngineSettings& settings)
      : context_(std::move(context)),
        settings_(settings),
        recorder_(context_, settings.secrets),
        budget_(settings.budget, settings.prices, context_.spent),
        conversation_({.model = context_.request.model(),
                       .system = std::string(PromptText("system.md")),
                       .tools = RepairTools(),
                       .max_reply_tokens = settings.reply_tokens},
                      settings.context_tokens - settings.reply_tokens) {}

  absl::StatusOr<Proposal> Propose(const Feedback& feedback) override {
    if (settings_.model == nullptr) {
      return FailedPrecondition("No model is configured: ", kHowToSetModel);
    }
    recorder_.BeginAttempt(feedback.attempt_number);
    RETURN_IF_ERROR(Brief(feedback));
    ASSIGN_OR_RETURN(Proposal proposal, Work());
    proposal.summary = settings_.secrets.Mask(proposal.summary);
    proposal.warnings.insert(proposal.warnings.end(), warnings_.begin(), warnings_.end());
    proposed_ = proposal.change;
    return proposal;
  }

  bool RanOutOfBudget() const override { return ran_out_; }

 private:
  // One attempt.
  absl::StatusOr<Proposal> Work() {
    for (int stumbles = 0;;) {
      if (const std::string spent = budget_.WhySpent(); !spent.empty()) {
        ran_out_ = budget_.HasNoTokensOrMoney();
        return GiveUp(spent);
      }
      ASSIGN_OR_RETURN(const ModelReply reply, Ask());
      RETURN_IF_ERROR(CallTools(reply));
      if (reply.cut_short) {
        if (++stumbles > kMaxStumbles) return GiveUp(CutShortWarning());
        if (reply.message.calls.empty()) RETURN_IF_ERROR(Say(CutShortText()));
      } else if (!reply.message.calls.empty()) {
        stumbles = 0;
      } else {
        ASSIGN_OR_RETURN(Proposal proposal, Finish(reply.message.text));
        if (!proposal.rejected || ++stumbles > kMaxStumbles) return proposal;
        RETURN_IF_ERROR(
            Say(absl::StrReplaceAll(PromptText("bad_diff.md"), {{"{problem}", proposal.summary}})));
      }
    }
  }

  // A window of N tokens holds about 3N bytes, so these are a third and a sixth of it.
  size_t BriefingBytes() const {
    return std::min<size_t>(kMaxBriefingBytes, settings_.context_tokens - settings_.reply_tokens);
  }
  size_t ResultBytes() const { return std::min(kMaxResultBytes, BriefingBytes() / 2); }

  absl::Status Brief(const Feedback& feedback) {
    if (workspace_ != nullptr) return Say(DescribeFeedback(feedback, ResultBytes()));
    ASSIGN_OR_RETURN(EngineWorkspace opened, EngineWorkspace::Open(context_, settings_.secrets));
    workspace_ = std::make_unique<EngineWorkspace>(std::move(opened));
    RETURN_IF_ERROR(recorder_.Add(Entry::KIND_SYSTEM, conversation_.prompt().system));
    return Say(DescribeTask(context_, feedback, BriefingBytes()));
  }

  absl::Status Say(const std::string& text) {
    conversation_.Say(text);
    return recorder_.Add(Entry::KIND_USER, text);
  }

  absl::Status Warn(const std::string& text) {
    warnings_.insert(text);
    return recorder_.Add(Entry::KIND_NOTICE, text);
  }

  absl::StatusOr<ModelReply> Ask() {
    const absl::Time start = absl::Now();
    ASSIGN_OR_RETURN(ModelReply reply, CompleteWithinWindow());
    const absl::Duration took = absl::Now() - start;
    conversation_.Hear(reply.message, reply.tokens.input);
    budget_.ChargeTime(took);
    Entry entry = EntryOf(reply.message);
    *entry.mutable_usage() = budget_.Charge(reply.tokens, conversation_.EstimateTokens());
    entry.set_duration_ms(absl::ToInt64Milliseconds(took));
    RETURN_IF_ERROR(recorder_.Add(std::move(entry)));
    // Its figures differ each time.
    if (!reply.warning.empty() && !std::exchange(warned_of_server_, true)) {
      RETURN_IF_ERROR(Warn(reply.warning));
    }
    if (reply.cut_short) RETURN_IF_ERROR(Warn(CutShortWarning()));
    return reply;
  }

  absl::StatusOr<ModelReply> CompleteWithinWindow() {
    absl::Status recorded;
    const ReplyListener listener{.on_retry = [&](absl::string_view notice) {
      recorded.Update(recorder_.Add(Entry::KIND_NOTICE, std::string(notice)));
    }};
    for (bool trimmed = conversation_.Fit();; trimmed = true) {
      if (trimmed) {
        RETURN_IF_ERROR(recorder_.Add(
            Entry::KIND_NOTICE, "The conversation was trimmed to fit the model's context window."));
      }
      absl::StatusOr<ModelReply> reply =
          settings_.model->Complete(conversation_.prompt(), listener, context_.stop);
      RETURN_IF_ERROR(recorded);
      if (!absl::IsOutOfRange(reply.status())) return reply;
      if (!conversation_.Shrink()) {
        return FailedPrecondition(
            "The task does not fit the model's context window. Set MODEL_CONTEXT_TOKENS to its "
            "size, or shorten the instruction. ",
            reply.status().message());
      }
    }
  }

  absl::Status CallTools(const ModelReply& reply) {
    Toolbox tools(*workspace_, context_, ResultBytes());
    for (const ToolUse& call : reply.message.calls) {
      const absl::Time start = absl::Now();
      CallResult result{call.id, CutShortText(), /*is_error=*/true};
      // Half a call can be valid JSON.
      if (!reply.cut_short || &call != &reply.message.calls.back()) {
        ASSIGN_OR_RETURN(result, tools.Call(call, CommandSeconds()));
      }
      const absl::Duration took = absl::Now() - start;
      budget_.ChargeTime(took);
      Entry entry;
      entry.set_kind(Entry::KIND_TOOL_RESULT);
      entry.set_tool_call_id(call.id);
      entry.set_text(result.text);
      entry.set_is_error(result.is_error);
      entry.set_duration_ms(absl::ToInt64Milliseconds(took));
      RETURN_IF_ERROR(recorder_.Add(std::move(entry)));
      conversation_.Answer(std::move(result));
    }
    return absl::OkStatus();
  }

  // Enough to run the tests, but no more than is left.
  int CommandSeconds() const {
    const int64_t left = absl::ToInt64Seconds(budget_.time_left()) + 1;
    const int usual = std::max(kShortestCommandSeconds, context_.request.timeouts().test());
    return static_cast<int>(std::clamp<int64_t>(left, 1, usual));
  }

  // After a turn with no call. A model that has edited files may quote its diff, so one in the text
  // is taken only if it has not.
  absl::StatusOr<Proposal> Finish(const std::string& text) {
    ASSIGN_OR_RETURN(Proposal proposal, workspace_->Harvest());
    if (!proposal.rejected && proposal.change == proposed_ && HoldsDiff(text)) {
      ASSIGN_OR_RETURN(proposal, TakeDiff(text));
    }
    if (proposal.rejected) return proposal;
    const std::string gist = Gist(text);
    if (proposal.change.empty()) {
      proposal.summary = "The model changed nothing." + (gist.empty() ? "" : " It said: " + gist);
    } else {
      proposal.summary = gist.empty() ? "The model's changes" : gist;
    }
    return proposal;
  }

  // A second diff may be against the first one's result, or stand in its place.
  absl::StatusOr<Proposal> TakeDiff(const std::string& text) {
    // A rejection quotes the file.
    const Tree source = WithChange(context_.source, RemovalOfEnvFiles(context_.source));
    const Tree current = WithChange(source, proposed_);
    absl::StatusOr<AppliedPatch> applied = ApplyDiff(current, text);
    if (!applied.ok()) {
      const absl::StatusOr<AppliedPatch> afresh = ApplyDiff(source, text);
      if (!afresh.ok()) {
        return Proposal{
            .summary = absl::StrCat("The model's diff was rejected: ", applied.status().message()),
            .rejected = true};
      }
      applied = AppliedPatch{ChangeBetween(current, WithChange(source, afresh->change))};
    }
    RETURN_IF_ERROR(workspace_->Write(applied->change));
    return workspace_->Harvest();
  }

  // What the model has changed so far is still worth a test.
  absl::StatusOr<Proposal> GiveUp(const std::string& why) {
    RETURN_IF_ERROR(recorder_.Add(Entry::KIND_NOTICE, why));
    ASSIGN_OR_RETURN(Proposal proposal, workspace_->Harvest());
    if (proposal.rejected) return proposal;
    proposal.summary = proposal.change.empty() ? why : "The model's unfinished changes";
    if (!proposal.change.empty()) warnings_.insert(why);
    return proposal;
  }

  std::string CutShortText() const {
    return absl::StrReplaceAll(PromptText("cut_short.md"),
                               {{"{tokens}", absl::StrCat(settings_.reply_tokens)}});
  }

  std::string CutShortWarning() const {
    return absl::StrCat("A reply was cut off at the length limit of ", settings_.reply_tokens,
                        " tokens, and was not acted on; MODEL_REPLY_TOKENS raises it.");
  }

  const EngineContext context_;
  const EngineSettings& settings_;
  Recorder recorder_;
  Budget budget_;
  Conversation conversation_;
  std::unique_ptr<EngineWorkspace> workspace_;
  Change proposed_ = context_.earlier;
  std::set<std::string> warnings_;
  bool ran_out_ = false;
  bool warned_of_server_ = false;
};

}  // namespace

std::unique_ptr<Engine> MakeModelEngine(EngineContext context, const EngineSettings& settings) {
  return std::make_unique<ModelEngine>(std::move(context), settings);
}

}  // namespace fixrunner::orchestrator
