#include "orchestrator/chat/history.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/match.h"
#include "common/lenient_json.h"
#include "orchestrator/models/anthropic.h"
#include "orchestrator/models/openai.h"
#include "orchestrator/models/responses.h"
#include "orchestrator/models/signed_reasoning.h"
#include "orchestrator/workspaces/command_log.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::At;
using lenient::ListAt;
using lenient::TextAt;
using nlohmann::json;
using enum Message::Role;

constexpr size_t kShortestResultBytes = 512;
// The results for the present question keep this part of the room each, before old questions go.
constexpr size_t kNewResultShare = 8;

bool IsQuestion(const Message& message) { return message.role == kUser && !message.text.empty(); }

// Both providers take text in place of a list of one text block.
json::array_t BlocksOf(const json& content) {
  if (content.is_string()) return {json{{"type", "text"}, {"text", content}}};
  return content.is_array() ? content.get<json::array_t>() : json::array_t();
}

std::string TextOf(const json& content) {
  std::string text;
  for (const json& block : BlocksOf(content)) AppendParagraph(text, TextAt(block, "text"));
  return text;
}

bool Answers(const std::vector<CallResult>& results, const std::vector<ToolUse>& calls) {
  return std::ranges::equal(results, calls, [](const CallResult& result, const ToolUse& call) {
    return !call.id.empty() && result.call_id == call.id;
  });
}

}  // namespace

History::History(std::string provider, absl::string_view text) : provider_(std::move(provider)) {
  const json given = lenient::ParseObject(text);
  if (TextAt(given, "provider") != provider_) return;
  is_responses_ = provider_ == "openai" &&
                  std::ranges::any_of(ListAt(given, "items"),
                                      [](const json& item) { return item.contains("type"); });
  const bool is_read = std::ranges::all_of(ListAt(given, "items"), [this](const json& item) {
    if (is_responses_) return ReadResponsesItem(item);
    return provider_ == "openai" ? ReadOpenAi(item) : ReadAnthropic(item);
  });
  if (!is_read || !IsWellFormed()) messages_.clear();
}

bool History::ReadAnthropic(const json& item) {
  json::array_t blocks = BlocksOf(At(item, "content"));
  const bool is_user = TextAt(item, "role") == "user";
  if (blocks.empty() || (!is_user && TextAt(item, "role") != "assistant")) return false;
  Message& message = is_user ? UserMessage() : messages_.emplace_back(Message{.role = kAssistant});
  for (json& block : blocks) {
    const std::string type = TextAt(block, "type");
    if (type == "text") {
      AppendParagraph(message.text, TextAt(block, "text"));
    } else if (is_user && type == "tool_result") {
      message.results.push_back({TextAt(block, "tool_use_id"), TextOf(At(block, "content")),
                                 At(block, "is_error") == true});
    } else if (!is_user && type == "tool_use") {
      message.calls.push_back({.id = TextAt(block, "id")});
    } else if (is_user || !type.ends_with("thinking")) {
      return false;
    }
    block.erase("cache_control");
  }
  if (!is_user) message.replay = ToAnthropicReply(std::move(blocks));
  return true;
}

bool History::ReadOpenAi(const json& item) {
  const std::string& role = TextAt(item, "role");
  const std::string text = TextOf(At(item, "content"));
  if (role == "user") {
    AppendParagraph(UserMessage().text, text);
  } else if (role == "tool") {
    UserMessage().results.push_back({TextAt(item, "tool_call_id"), text});
  } else if (role == "assistant") {
    Message& message = messages_.emplace_back(Message{.role = kAssistant, .text = text});
    message.replay = item;
    for (const json& call : ListAt(item, "tool_calls")) {
      const json& function = At(call, "function");
      message.calls.push_back(
          {TextAt(call, "id"), TextAt(function, "name"), TextAt(function, "arguments")});
    }
    return !text.empty() || !message.calls.empty();
  }
  return role == "user" || role == "tool";
}

bool History::ReadResponsesItem(const json& item) {
  const std::string& type = TextAt(item, "type");
  const std::string& role = TextAt(item, "role");
  if (type == "function_call_output") {
    UserMessage().results.push_back({TextAt(item, "call_id"), TextOf(At(item, "output"))});
    return true;
  }
  if (role == "user") return ReadOpenAi(item);
  if (messages_.empty()) return false;
  if (messages_.back().role == kUser) messages_.push_back({.role = kAssistant});
  Message& message = messages_.back();
  message.replay.push_back(item);
  if (type == "function_call") {
    message.calls.push_back(
        {TextAt(item, "call_id"), TextAt(item, "name"), TextAt(item, "arguments")});
  } else if (role == "assistant" && type == "message") {
    AppendParagraph(message.text, TextOfResponsesItem(item));
    return item.contains("content");
  }
  return type == "function_call" || type == "reasoning";
}

bool History::IsWellFormed() const {
  std::vector<ToolUse> open_calls;
  Message::Role expected = kUser;
  for (const Message& message : messages_) {
    if (message.role != expected || !Answers(message.results, open_calls)) return false;
    open_calls = message.calls;
    expected = expected == kUser ? kAssistant : kUser;
  }
  return open_calls.empty();
}

json History::Items(const std::vector<Message>& messages) const {
  if (is_responses_) return ToResponsesItems(messages);
  return provider_ == "openai" ? ToOpenAiMessages(messages) : ToAnthropicMessages(messages);
}

std::string History::ToJson() const {
  return lenient::Print({{"provider", provider_}, {"items", Items(messages_)}});
}

Message& History::UserMessage() {
  const bool is_open = !messages_.empty() && messages_.back().role == kUser;
  return is_open ? messages_.back() : messages_.emplace_back();
}

void History::AddPrompt(const std::string& text) { AppendParagraph(UserMessage().text, text); }

void History::AddReply(Message reply) {
  is_responses_ = reply.replay.is_array();
  messages_.push_back(std::move(reply));
}

void History::AddResult(CallResult result) { UserMessage().results.push_back(std::move(result)); }

size_t History::BytesOf(const Message& message) const {
  return lenient::Print(Items({message})).size();
}

size_t History::Bytes() const {
  return std::transform_reduce(messages_.begin(), messages_.end(), size_t{0}, std::plus(),
                               [this](const Message& message) { return BytesOf(message); });
}

void History::DropReasoning() { DropSignedReasoning(messages_); }

bool History::Mentions(absl::string_view text) const {
  const auto has_it = [&](const auto& part) { return absl::StrContains(part.text, text); };
  return std::ranges::any_of(messages_, [&](const Message& message) {
    return (IsQuestion(message) && has_it(message)) || std::ranges::any_of(message.results, has_it);
  });
}

bool History::Fit(size_t max_bytes) {
  if (Bytes() <= max_bytes) return false;
  DropReasoning();
  // The results in the last question's own message belong to the question before.
  const size_t old =
      messages_.rend() - std::find_if(messages_.rbegin(), messages_.rend(), IsQuestion);
  bool lost = CutResults(messages_.size(), max_bytes / kNewResultShare, max_bytes);
  lost |= CutResults(old, kShortestResultBytes, max_bytes);
  lost |= DropOldQuestions(max_bytes);
  lost |= CutResults(messages_.size(), kShortestResultBytes, max_bytes);
  return lost;
}

bool History::CutResults(size_t of_first_messages, size_t down_to, size_t max_bytes) {
  down_to = std::max(down_to, kShortestResultBytes);
  // Every try starts from the whole results, so that its note counts all that is left out.
  const std::vector<Message> whole(messages_.begin(), messages_.begin() + of_first_messages);
  bool lost = false;
  for (size_t cap = max_bytes; cap > down_to && Bytes() > max_bytes;) {
    cap = std::max(cap / 2, down_to);
    for (size_t i = 0; i < whole.size(); ++i) {
      messages_[i].results = whole[i].results;
      for (CallResult& result : messages_[i].results) {
        CappedLog log(cap);
        log.Append(result.text);
        std::string cut = log.Text();
        if (cut.size() >= result.text.size()) continue;
        result.text = std::move(cut);
        lost = true;
      }
    }
  }
  return lost;
}

bool History::DropOldQuestions(size_t max_bytes) {
  // The first question from which on the rest fits, or else the last question.
  size_t bytes = Bytes();
  auto start = messages_.begin();
  for (auto next = start; next != messages_.end(); bytes -= BytesOf(*next++)) {
    if (!IsQuestion(*next)) continue;
    start = next;
    if (bytes <= max_bytes) break;
  }
  const bool lost = start != messages_.begin();
  messages_.erase(messages_.begin(), start);
  messages_.front().results.clear();
  return lost;
}

}  // namespace fixrunner::orchestrator
