#include <algorithm>
#include <map>

#include "common/lenient_json.h"
#include "common/status.h"
#include "orchestrator/models/openai.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::At;
using lenient::CountAt;
using lenient::ListAt;
using lenient::TextAt;
using nlohmann::json;

// A call, or a fragment of one.
struct CallPart {
  // Null if the server gave none.
  json index;
  ToolUse use;
  // Gemini signs its reasoning here, and wants it back.
  json extra_content;
};

// Servers leave out indexes and ids, give every call the same, or repeat them in each fragment.
bool BeginsAnotherCall(const CallPart& part, const CallPart& open) {
  if (part.use.name.empty() || open.use.name.empty()) return false;
  if (part.use.name != open.use.name) return true;
  if (!part.use.id.empty() && part.use.id != open.use.id) return true;
  if (!part.use.id.empty() && !part.index.is_null()) return false;
  return part.use.arguments.starts_with('{') && open.use.arguments.ends_with('}') &&
         lenient::ParseObject(open.use.arguments).is_object();
}

// OpenRouter streams a block of reasoning in pieces, and its signature is of the whole text.
void MergeDetail(const json& piece, json::array_t& details) {
  if (!piece.is_object()) return;
  const auto agrees = [&](const char* name) {
    const json& open = At(details.back(), name);
    return open == At(piece, name) || open.is_null() || At(piece, name).is_null();
  };
  if (details.empty() || TextAt(piece, "type") == "reasoning.encrypted" ||
      !TextAt(details.back(), "signature").empty() || !agrees("type") || !agrees("index") ||
      !agrees("id")) {
    details.push_back(piece);
    return;
  }
  json& open = details.back();
  for (const auto& [name, value] : piece.items()) {
    if (value.is_string() && open[name].is_string() && (name == "text" || name == "summary")) {
      open[name].get_ref<std::string&>() += value.get_ref<const std::string&>();
    } else if (!value.is_null() || !open.contains(name)) {
      open[name] = value;
    }
  }
}

class OpenAiReader : public ReplyReader {
 public:
  explicit OpenAiReader(const ReplyListener& listener) : listener_(listener) {}

  void ReadEvent(const json& event) override {
    ReadUsage(At(event, "usage"));
    for (const json& choice : ListAt(event, "choices")) {
      ReadChoice(choice, At(choice, "delta"));
      for (const json& call : ListAt(At(choice, "delta"), "tool_calls")) Merge(ToPart(call));
      for (const json& piece : ListAt(At(choice, "delta"), "reasoning_details")) {
        MergeDetail(piece, details_);
      }
    }
  }

  void ReadWhole(const json& response) override {
    ReadUsage(At(response, "usage"));
    for (const json& choice : ListAt(response, "choices")) {
      finish_reason_ = "stop";
      ReadChoice(choice, At(choice, "message"));
      details_ = ListAt(At(choice, "message"), "reasoning_details");
      for (const json& call : ListAt(At(choice, "message"), "tool_calls")) {
        calls_.push_back(ToPart(call));
      }
    }
  }

  bool Began() const override { return began_; }
  bool Ended() const override { return !finish_reason_.empty() && finish_reason_ != "error"; }

  absl::StatusOr<ModelReply> Finish() override {
    if (finish_reason_ == "content_filter") return FailedPrecondition(finish_reason_);
    Message& message = reply_.message;
    for (CallPart& call : calls_) AddCall(std::move(call.use), message.calls);
    message.replay = ToOpenAiReply(message);
    for (size_t i = 0; i < calls_.size(); ++i) {
      if (calls_[i].extra_content.is_null()) continue;
      message.replay["tool_calls"][i]["extra_content"] = std::move(calls_[i].extra_content);
    }
    for (const auto& [name, text] : reasoning_) {
      message.replay[name] = text;
      if (!text.empty()) message.reasoning = text;
    }
    if (!details_.empty()) message.replay["reasoning_details"] = std::move(details_);
    reply_.cut_short = finish_reason_ == "length";
    return std::move(reply_);
  }

 private:
  static CallPart ToPart(const json& call) {
    const json& function = At(call, "function");
    return {
        At(call, "index"),
        {TextAt(call, "id"), TextAt(function, "name"), ArgumentsText(At(function, "arguments"))},
        At(call, "extra_content")};
  }

  void ReadChoice(const json& choice, const json& said) {
    began_ = true;
    if (const std::string& reason = TextAt(choice, "finish_reason"); !reason.empty()) {
      finish_reason_ = reason;
    }
    for (const char* name : {"reasoning", "reasoning_content"}) {
      if (At(said, name).is_string()) reasoning_[name] += TextAt(said, name);
    }
    AddText(TextAt(said, "content"));
    for (const json& part : ListAt(said, "content")) AddText(TextAt(part, "text"));
    AddText(TextAt(said, "refusal"));
  }

  void AddText(const std::string& text) {
    reply_.message.text += text;
    if (listener_.on_text && !text.empty()) listener_.on_text(0, text);
  }

  void Merge(CallPart part) {
    const auto last_where = [&](auto fits) {
      return std::find_if(calls_.rbegin(), calls_.rend(), [&](const CallPart& call) {
        return (part.index.is_null() || call.index == part.index) && fits(call);
      });
    };
    auto open = last_where(
        [&](const CallPart& call) { return !part.use.id.empty() && call.use.id == part.use.id; });
    if (open == calls_.rend()) open = last_where([](const CallPart&) { return true; });
    if (open == calls_.rend() || BeginsAnotherCall(part, *open)) {
      calls_.push_back(std::move(part));
      return;
    }
    if (open->use.id.empty()) open->use.id = part.use.id;
    if (open->use.name.empty()) open->use.name = part.use.name;
    if (open->extra_content.is_null()) open->extra_content = std::move(part.extra_content);
    open->use.arguments += part.use.arguments;
  }

  void ReadUsage(const json& usage) {
    if (!usage.is_object()) return;
    const json& details = At(usage, "prompt_tokens_details");
    reply_.tokens = {.input = CountAt(usage, "prompt_tokens"),
                     .output = CountAt(usage, "completion_tokens"),
                     .cache_read = CountAt(details, "cached_tokens"),
                     .cache_write = CountAt(details, "cache_write_tokens")};
  }

  const ReplyListener& listener_;
  ModelReply reply_{.message = {.role = Message::Role::kAssistant}};
  std::vector<CallPart> calls_;
  // By the field that it came in, which is where it goes back.
  std::map<std::string, std::string> reasoning_;
  json::array_t details_;
  std::string finish_reason_;
  bool began_ = false;
};

}  // namespace

std::unique_ptr<ReplyReader> NewOpenAiReader(const ReplyListener& listener) {
  return std::make_unique<OpenAiReader>(listener);
}

}  // namespace fixrunner::orchestrator
