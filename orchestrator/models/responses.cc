#include "orchestrator/models/responses.h"

#include "absl/strings/match.h"
#include "common/lenient_json.h"
#include "orchestrator/models/openai.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::At;
using lenient::TextAt;
using nlohmann::json;

json SaidItem(const char* role, const std::string& text) {
  return {{"type", "message"}, {"role", role}, {"content", IsBlank(text) ? kNoText : text}};
}

json::array_t AssistantItems(const Message& message) {
  if (message.replay.is_array()) return message.replay.get<json::array_t>();
  json::array_t items;
  if (!IsBlank(message.text) || message.calls.empty()) {
    items.push_back(SaidItem("assistant", message.text));
  }
  for (const ToolUse& call : message.calls) {
    items.push_back({{"type", "function_call"},
                     {"call_id", call.id},
                     {"name", call.name},
                     {"arguments", SoundArguments(call)}});
  }
  return items;
}

// Stateless: the server keeps nothing, and its reasoning travels encrypted in each request.
class Responses : public Provider {
 public:
  explicit Responses(ModelEndpoint endpoint) : endpoint_(std::move(endpoint)) {}

  std::string Url() const override { return OpenAiUrl(endpoint_, "/responses"); }
  HttpHeaders Headers() const override { return OpenAiHeaders(endpoint_); }

  json Body(const Prompt& prompt) const override {
    json body = {{"model", prompt.model},
                 {"stream", true},
                 {"store", false},
                 {"max_output_tokens", prompt.max_reply_tokens},
                 {"input", ToResponsesItems(prompt.messages)}};
    if (!IsBlank(prompt.system)) body["instructions"] = prompt.system;
    if (endpoint_.thinking != "default") body["reasoning"] = {{"effort", endpoint_.thinking}};
    if (!refused_.Has(prompt, "include")) body["include"].push_back("reasoning.encrypted_content");
    if (!refused_.Has(prompt, "prompt_cache_key")) body["prompt_cache_key"] = CacheKeyOf(prompt);
    for (const ToolSpec& tool : prompt.tools) {
      // A strict tool can have no optional parameter.
      body["tools"].push_back({{"type", "function"},
                               {"name", tool.name},
                               {"description", tool.description},
                               {"parameters", tool.parameters},
                               {"strict", false}});
    }
    return body;
  }

  void LearnFrom(const Prompt& prompt, absl::string_view refusal) override {
    refused_.AddIfNamed(prompt, "prompt_cache_key", refusal);
    // By itself, the word is too common to tell.
    if (absl::StrContains(refusal, "\"include") || absl::StrContains(refusal, "'include")) {
      refused_.Add(prompt, "include");
    }
  }

  std::unique_ptr<ReplyReader> NewReader(const ReplyListener& listener) const override {
    return NewResponsesReader(listener);
  }

 private:
  const ModelEndpoint endpoint_;
  Refused refused_;
};

}  // namespace

std::string TextOfResponsesItem(const json& item) {
  std::string text = TextAt(item, "content");
  for (const json& part : lenient::ListAt(item, "content")) {
    text += TextAt(part, "text") + TextAt(part, "refusal");
  }
  return text;
}

json WithoutReasoningItems(const json& items) {
  json kept = json::array();
  for (const json& item : items) {
    if (TextAt(item, "type") == "function_call") {
      kept.emplace_back(item).erase("id");
    } else if (TextAt(item, "role") == "assistant") {
      kept.push_back(SaidItem("assistant", TextOfResponsesItem(item)));
      if (At(item, "phase").is_string()) kept.back()["phase"] = At(item, "phase");
    }
  }
  if (kept.empty()) kept.push_back(SaidItem("assistant", ""));
  return kept;
}

json ToResponsesItems(const std::vector<Message>& messages) {
  json items = json::array();
  for (const Message& message : messages) {
    if (message.role == Message::Role::kAssistant) {
      for (json& item : AssistantItems(message)) items.push_back(std::move(item));
      continue;
    }
    for (const CallResult& result : message.results) {
      items.push_back({{"type", "function_call_output"},
                       {"call_id", result.call_id},
                       {"output", IsBlank(result.text) ? kNoText : result.text}});
    }
    if (!IsBlank(message.text) || message.results.empty()) {
      items.push_back(SaidItem("user", message.text));
    }
  }
  return items;
}

std::unique_ptr<Provider> NewResponsesProvider(ModelEndpoint endpoint) {
  return std::make_unique<Responses>(std::move(endpoint));
}

}  // namespace fixrunner::orchestrator
