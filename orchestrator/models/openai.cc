#include "orchestrator/models/openai.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/ids.h"
#include "common/lenient_json.h"

namespace fixrunner::orchestrator {
namespace {

using nlohmann::json;

class OpenAi : public Provider {
 public:
  explicit OpenAi(ModelEndpoint endpoint) : endpoint_(std::move(endpoint)) {}

  std::string Url() const override { return OpenAiUrl(endpoint_, "/chat/completions"); }
  HttpHeaders Headers() const override { return OpenAiHeaders(endpoint_); }

  json Body(const Prompt& prompt) const override {
    json messages = ToOpenAiMessages(prompt.messages);
    if (!IsBlank(prompt.system)) {
      messages.insert(messages.begin(), json{{"role", "system"}, {"content", prompt.system}});
    }
    json body = {{"model", prompt.model}, {"stream", true}, {"messages", std::move(messages)}};
    // OpenAI's reasoning models refuse the old name, and Ollama ignores the new one in silence.
    const bool is_renamed = IsOpenAiItself(endpoint_) || refused_.Has(prompt, "max_tokens");
    body[is_renamed ? "max_completion_tokens" : "max_tokens"] = prompt.max_reply_tokens;
    if (!refused_.Has(prompt, "stream_options")) body["stream_options"] = {{"include_usage", true}};
    if (IsOpenAiItself(endpoint_)) body["prompt_cache_key"] = CacheKeyOf(prompt);
    // OpenRouter's name for a Claude model, which caches nothing unless it is asked to.
    if (prompt.model.starts_with("anthropic/") && !refused_.Has(prompt, "cache_control")) {
      body["cache_control"] = {{"type", "ephemeral"}};
    }
    if (endpoint_.thinking != "default") body["reasoning_effort"] = endpoint_.thinking;
    for (const ToolSpec& tool : prompt.tools) {
      json function = {
          {"name", tool.name}, {"description", tool.description}, {"parameters", tool.parameters}};
      body["tools"].push_back({{"type", "function"}, {"function", std::move(function)}});
    }
    return body;
  }

  void LearnFrom(const Prompt& prompt, absl::string_view refusal) override {
    if (absl::StrContains(refusal, "max_completion_tokens")) refused_.Add(prompt, "max_tokens");
    refused_.AddIfNamed(prompt, "stream_options", refusal);
    refused_.AddIfNamed(prompt, "cache_control", refusal);
  }

  std::unique_ptr<ReplyReader> NewReader(const ReplyListener& listener) const override {
    return NewOpenAiReader(listener);
  }

 private:
  const ModelEndpoint endpoint_;
  Refused refused_;
};

}  // namespace

bool IsOpenAiItself(const ModelEndpoint& endpoint) {
  static const LazyRE2 kOwnServer = {R"((?i)^https://(\w+\.)?api\.openai\.com(:443)?(/|$))"};
  return endpoint.base_url.empty() || RE2::PartialMatch(endpoint.base_url, *kOwnServer);
}

std::string OpenAiUrl(const ModelEndpoint& endpoint, absl::string_view path) {
  absl::string_view base = endpoint.base_url;
  if (base.empty()) return absl::StrCat("https://api.openai.com/v1", path);
  // Some servers have another version, or more after it: /v4, /v1beta/openai.
  static const LazyRE2 kVersion = {R"([^/]/v\d+[a-z\d]*(/|$))"};
  const bool is_whole = absl::ConsumeSuffix(&base, "/chat/completions") ||
                        absl::ConsumeSuffix(&base, "/responses") ||
                        RE2::PartialMatch(endpoint.base_url, *kVersion);
  return absl::StrCat(base, is_whole ? "" : "/v1", path);
}

HttpHeaders OpenAiHeaders(const ModelEndpoint& endpoint) {
  if (endpoint.key.empty()) return {};
  return {{"authorization", "Bearer " + endpoint.key}};
}

std::string CacheKeyOf(const Prompt& prompt) {
  Digest digest;
  digest.Add(prompt.system);
  if (!prompt.messages.empty()) digest.Add(prompt.messages.front().text);
  return digest.Hex().substr(0, 32);
}

std::string SoundArguments(const ToolUse& call) {
  return lenient::ParseObject(call.arguments).is_object() ? call.arguments : "{}";
}

json ToOpenAiReply(const Message& message) {
  json reply = {{"role", "assistant"}, {"content", message.text}};
  if (message.calls.empty() && IsBlank(message.text)) reply["content"] = kNoText;
  for (const ToolUse& call : message.calls) {
    json function = {{"name", call.name}, {"arguments", SoundArguments(call)}};
    reply["tool_calls"].push_back(
        {{"id", call.id}, {"type", "function"}, {"function", std::move(function)}});
  }
  return reply;
}

json ToOpenAiMessages(const std::vector<Message>& messages) {
  json converted = json::array();
  for (const Message& message : messages) {
    if (message.role == Message::Role::kAssistant) {
      converted.push_back(message.replay.is_object() ? message.replay : ToOpenAiReply(message));
      continue;
    }
    for (const CallResult& result : message.results) {
      converted.push_back({{"role", "tool"},
                           {"tool_call_id", result.call_id},
                           {"content", IsBlank(result.text) ? kNoText : result.text}});
    }
    if (!IsBlank(message.text) || message.results.empty()) {
      converted.push_back(
          {{"role", "user"}, {"content", IsBlank(message.text) ? kNoText : message.text}});
    }
  }
  return converted;
}

std::unique_ptr<Provider> NewOpenAiProvider(ModelEndpoint endpoint) {
  return std::make_unique<OpenAi>(std::move(endpoint));
}

}  // namespace fixrunner::orchestrator
