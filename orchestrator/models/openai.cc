#include "orchestrator/models/openai.h"

#include <re2/re2.h>

#include <atomic>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/lenient_json.h"

namespace fixrunner::orchestrator {
namespace {

using nlohmann::json;

constexpr char kOwnServer[] = "https://api.openai.com/";

class OpenAi : public Provider {
 public:
  explicit OpenAi(ModelEndpoint endpoint) : endpoint_(std::move(endpoint)) {
    refuses_max_tokens_ = OpenAi::Url().starts_with(kOwnServer);
  }

  std::string Url() const override {
    if (endpoint_.base_url.empty()) return absl::StrCat(kOwnServer, "v1/chat/completions");
    if (endpoint_.base_url.ends_with("/chat/completions")) return endpoint_.base_url;
    // Some servers have another version, or more after it: /v4, /v1beta/openai.
    static const LazyRE2 kVersion = {R"([^/]/v\d+[a-z\d]*(/|$))"};
    const bool versioned = RE2::PartialMatch(endpoint_.base_url, *kVersion);
    return absl::StrCat(endpoint_.base_url, versioned ? "" : "/v1", "/chat/completions");
  }

  HttpHeaders Headers() const override {
    if (endpoint_.key.empty()) return {};
    return {{"authorization", "Bearer " + endpoint_.key}};
  }

  json Body(const Prompt& prompt) const override {
    json messages = ToOpenAiMessages(prompt.messages);
    if (!IsBlank(prompt.system)) {
      messages.insert(messages.begin(), json{{"role", "system"}, {"content", prompt.system}});
    }
    json body = {{"model", prompt.model}, {"stream", true}, {"messages", std::move(messages)}};
    // OpenAI's reasoning models refuse the old name, and Ollama ignores the new one in silence.
    body[refuses_max_tokens_ ? "max_completion_tokens" : "max_tokens"] = prompt.max_reply_tokens;
    if (!refuses_stream_options_) body["stream_options"] = {{"include_usage", true}};
    if (endpoint_.thinking != "default") body["reasoning_effort"] = endpoint_.thinking;
    for (const ToolSpec& tool : prompt.tools) {
      json function = {
          {"name", tool.name}, {"description", tool.description}, {"parameters", tool.parameters}};
      body["tools"].push_back({{"type", "function"}, {"function", std::move(function)}});
    }
    return body;
  }

  void LearnFrom(const Prompt&, absl::string_view refusal) override {
    if (absl::StrContains(refusal, "max_completion_tokens")) refuses_max_tokens_ = true;
    if (absl::StrContains(refusal, "stream_options")) refuses_stream_options_ = true;
  }

  std::unique_ptr<ReplyReader> NewReader(const ReplyListener& listener) const override {
    return NewOpenAiReader(listener);
  }

 private:
  const ModelEndpoint endpoint_;
  std::atomic<bool> refuses_max_tokens_ = false;
  std::atomic<bool> refuses_stream_options_ = false;
};

}  // namespace

json ToOpenAiReply(const Message& message) {
  json reply = {{"role", "assistant"}, {"content", message.text}};
  if (message.calls.empty() && IsBlank(message.text)) reply["content"] = kNoText;
  for (const ToolUse& call : message.calls) {
    const bool sound = lenient::ParseObject(call.arguments).is_object();
    json function = {{"name", call.name}, {"arguments", sound ? call.arguments : "{}"}};
    reply["tool_calls"].push_back(
        {{"id", call.id}, {"type", "function"}, {"function", std::move(function)}});
  }
  return reply;
}

json ToOpenAiMessages(const std::vector<Message>& messages) {
  json converted = json::array();
  for (const Message& message : messages) {
    if (message.role == Message::Role::kAssistant) {
      converted.push_back(message.replay.is_null() ? ToOpenAiReply(message) : message.replay);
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
