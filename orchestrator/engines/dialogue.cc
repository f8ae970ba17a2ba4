#include "orchestrator/engines/dialogue.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "common/status.h"
#include "orchestrator/engines/prompt_text.h"
#include "orchestrator/models/signed_reasoning.h"

namespace fixrunner::orchestrator {
namespace {

using Entry = v1::TranscriptEntry;

constexpr size_t kMaxBriefingBytes = 60'000;
constexpr size_t kMaxResultBytes = 10'000;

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

Prompt WithReplyLimit(Prompt prompt, int64_t tokens) {
  prompt.max_reply_tokens = tokens;
  return prompt;
}

}  // namespace

std::vector<ToolSpec> ToolsIn(absl::string_view name) {
  std::vector<ToolSpec> tools;
  for (const nlohmann::json& tool : nlohmann::json::parse(PromptText(name))) {
    tools.push_back({tool.at("name"), tool.at("description"), tool.at("parameters")});
  }
  return tools;
}

Dialogue::Dialogue(Prompt prompt, const EngineSettings& settings, const Spending& spent,
                   const Recorder& recorder, std::stop_token stop)
    : settings_(settings),
      recorder_(recorder),
      stop_(std::move(stop)),
      budget_(settings.budget, settings.PricesOf(prompt.model), spent),
      conversation_(WithReplyLimit(std::move(prompt), settings.reply_tokens),
                    settings.context_tokens - settings.reply_tokens) {}

// A window of N tokens holds about 3N bytes, so these are a third and a sixth of it.
size_t Dialogue::BriefingBytes() const {
  return std::min<size_t>(kMaxBriefingBytes, settings_.context_tokens - settings_.reply_tokens);
}
size_t Dialogue::ResultBytes() const { return std::min(kMaxResultBytes, BriefingBytes() / 2); }

absl::StatusOr<ModelReply> Dialogue::TakeTurn(const Tools& tools) {
  ASSIGN_OR_RETURN(ModelReply reply, Ask());
  RETURN_IF_ERROR(CallTools(reply, tools));
  if (reply.cut_short && reply.message.calls.empty()) RETURN_IF_ERROR(Say(CutShortText()));
  return reply;
}

absl::Status Dialogue::Say(const std::string& text) {
  if (conversation_.prompt().messages.empty()) {
    RETURN_IF_ERROR(recorder_.Add(Entry::KIND_SYSTEM, conversation_.prompt().system));
  }
  conversation_.Say(text);
  return recorder_.Add(Entry::KIND_USER, text);
}

absl::Status Dialogue::Warn(const std::string& text) {
  warnings_.insert(text);
  return recorder_.Add(Entry::KIND_NOTICE, text);
}

absl::StatusOr<ModelReply> Dialogue::Ask() {
  // The settings may have changed since the run was accepted.
  RETURN_IF_ERROR(settings_.CheckBudgetFor(conversation_.prompt().model));
  budget_.ChargeTurn();
  const absl::Time start = absl::Now();
  ASSIGN_OR_RETURN(ModelReply reply, CompleteWithinWindow());
  const absl::Duration took = absl::Now() - start;
  if (reply.dropped_reasoning) conversation_.DropReasoning();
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

absl::StatusOr<ModelReply> Dialogue::CompleteWithinWindow() {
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
        settings_.model->Complete(conversation_.prompt(), listener, stop_);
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

absl::Status Dialogue::CallTools(const ModelReply& reply, const Tools& tools) {
  for (const ToolUse& call : reply.message.calls) {
    const absl::Time start = absl::Now();
    CallResult result{call.id, CutShortText(), /*is_error=*/true};
    // Half a call can be valid JSON.
    if (!reply.cut_short || &call != &reply.message.calls.back()) {
      ASSIGN_OR_RETURN(result, tools(call));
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

std::string Dialogue::CutShortText() const {
  return absl::StrReplaceAll(PromptText("cut_short.md"),
                             {{"{tokens}", absl::StrCat(settings_.reply_tokens)}});
}

std::string Dialogue::CutShortWarning() const {
  return absl::StrCat("A reply was cut off at the length limit of ", settings_.reply_tokens,
                      " tokens, and was not acted on; MODEL_REPLY_TOKENS raises it.");
}

}  // namespace fixrunner::orchestrator
