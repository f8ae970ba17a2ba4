#include "orchestrator/models/anthropic.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/lenient_json.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::TextAt;
using nlohmann::json;

constexpr int64_t kLeastThinkingBudget = 1024;

json TextBlock(const std::string& text) { return {{"type", "text"}, {"text", text}}; }

json UserMessage(const Message& message) {
  json::array_t blocks;
  for (const CallResult& result : message.results) {
    blocks.push_back({{"type", "tool_result"},
                      {"tool_use_id", result.call_id},
                      {"content", IsBlank(result.text) ? kNoText : result.text},
                      {"is_error", result.is_error}});
  }
  if (!IsBlank(message.text)) blocks.push_back(TextBlock(message.text));
  if (blocks.empty()) blocks.push_back(TextBlock(kNoText));
  return {{"role", "user"}, {"content", std::move(blocks)}};
}

json AssistantMessage(const Message& message) {
  if (!message.replay.is_null()) return message.replay;
  json::array_t blocks = {TextBlock(message.text)};
  for (const ToolUse& call : message.calls) blocks.push_back(ToAnthropicBlock(call));
  return ToAnthropicReply(std::move(blocks));
}

void CacheThrough(json& block) { block["cache_control"] = {{"type", "ephemeral"}}; }

// The last user message writes the cache. The one before is where the last call wrote it, which the
// API would not find by itself from more than twenty blocks away.
void CacheConversation(json& messages) {
  int left = 2;
  for (auto message = messages.rbegin(); message != messages.rend() && left > 0; ++message) {
    if (TextAt(*message, "role") != "user") continue;
    CacheThrough((*message)["content"].back());
    --left;
  }
}

class Anthropic : public Provider {
 public:
  explicit Anthropic(ModelEndpoint endpoint) : endpoint_(std::move(endpoint)) {}

  std::string Url() const override {
    if (endpoint_.base_url.empty()) return "https://api.anthropic.com/v1/messages";
    const absl::string_view root = absl::StripSuffix(endpoint_.base_url, "/v1/messages");
    return absl::StrCat(absl::StripSuffix(root, "/v1"), "/v1/messages");
  }

  HttpHeaders Headers() const override {
    HttpHeaders headers = {{"anthropic-version", "2023-06-01"}};
    if (endpoint_.key.empty()) return headers;
    // Anthropic takes either, and a compatible server may know only one.
    headers["x-api-key"] = endpoint_.key;
    headers["authorization"] = "Bearer " + endpoint_.key;
    return headers;
  }

  json Body(const Prompt& prompt) const override {
    json body = {{"model", prompt.model},
                 {"max_tokens", prompt.max_reply_tokens},
                 {"stream", true},
                 {"messages", ToAnthropicMessages(prompt.messages)}};
    CacheConversation(body["messages"]);
    if (!IsBlank(prompt.system)) {
      body["system"].push_back(TextBlock(prompt.system));
      CacheThrough(body["system"].back());
    }
    for (const ToolSpec& tool : prompt.tools) {
      body["tools"].push_back({{"name", tool.name},
                               {"description", tool.description},
                               {"input_schema", tool.parameters}});
    }
    if (endpoint_.thinking != "default") AskForThinking(prompt, body);
    return body;
  }

  void LearnFrom(const Prompt& prompt, absl::string_view refusal) override {
    const auto names = [&](absl::string_view word) { return absl::StrContains(refusal, word); };
    if (names("between_tools")) refused_.Add(prompt, "disabled");
    // A model that lacks only this level of effort would refuse a budget too.
    if (names(absl::StrCat("'", endpoint_.thinking, "'"))) return;
    if (names("adaptive") || names("effort") || names("output_config")) {
      refused_.Add(prompt, "adaptive");
    }
  }

  std::unique_ptr<ReplyReader> NewReader(const ReplyListener& listener) const override {
    return NewAnthropicReader(listener);
  }

 private:
  void AskForThinking(const Prompt& prompt, json& body) const {
    if (endpoint_.thinking == "none") {
      // Some models have another name for it.
      body["thinking"]["type"] = refused_.Has(prompt, "disabled") ? "between_tools" : "disabled";
    } else if (!refused_.Has(prompt, "adaptive")) {
      body["thinking"] = {{"type", "adaptive"}};
      body["output_config"] = {{"effort", endpoint_.thinking}};
    } else if (prompt.max_reply_tokens > kLeastThinkingBudget) {
      // Older models take a budget of tokens in place of an effort.
      const int quarters = endpoint_.thinking == "low" ? 1 : endpoint_.thinking == "medium" ? 2 : 3;
      const int64_t budget = std::max(prompt.max_reply_tokens * quarters / 4, kLeastThinkingBudget);
      body["thinking"] = {{"type", "enabled"}, {"budget_tokens", budget}};
    }
  }

  const ModelEndpoint endpoint_;
  Refused refused_;
};

}  // namespace

json ToAnthropicBlock(const ToolUse& call) {
  json input = lenient::ParseObject(call.arguments);
  if (input.is_null()) input = json::object();
  return {{"type", "tool_use"}, {"id", call.id}, {"name", call.name}, {"input", std::move(input)}};
}

json ToAnthropicReply(json::array_t blocks) {
  std::erase_if(blocks, [](const json& block) {
    return TextAt(block, "type") == "text" && IsBlank(TextAt(block, "text"));
  });
  if (blocks.empty() || TextAt(blocks.back(), "type").ends_with("thinking")) {
    blocks.push_back(TextBlock(kNoText));
  }
  return {{"role", "assistant"}, {"content", std::move(blocks)}};
}

json ToAnthropicMessages(const std::vector<Message>& messages) {
  json converted = json::array();
  for (const Message& message : messages) {
    converted.push_back(message.role == Message::Role::kUser ? UserMessage(message)
                                                             : AssistantMessage(message));
  }
  return converted;
}

std::unique_ptr<Provider> NewAnthropicProvider(ModelEndpoint endpoint) {
  return std::make_unique<Anthropic>(std::move(endpoint));
}

}  // namespace fixrunner::orchestrator
