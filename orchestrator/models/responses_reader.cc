#include <algorithm>
#include <map>

#include "common/lenient_json.h"
#include "common/status.h"
#include "orchestrator/models/openai.h"
#include "orchestrator/models/responses.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::At;
using lenient::CountAt;
using lenient::ListAt;
using lenient::TextAt;
using nlohmann::json;

// The API refuses reasoning that leads to nothing, or that it would have to look up by its id.
bool CanBeReplayed(const json::array_t& items) {
  const auto is_reasoning = [](const json& item) { return TextAt(item, "type") == "reasoning"; };
  const auto is_only_an_id = [&](const json& item) {
    return is_reasoning(item) && TextAt(item, "encrypted_content").empty() &&
           ListAt(item, "content").empty();
  };
  return !items.empty() && !is_reasoning(items.back()) &&
         std::ranges::none_of(items, is_only_an_id);
}

// Deltas are only shown. The reply is made of the finished items.
class ResponsesReader : public ReplyReader {
 public:
  explicit ResponsesReader(const ReplyListener& listener) : listener_(listener) {}

  void ReadEvent(const json& event) override {
    const std::string& type = TextAt(event, "type");
    began_ = began_ || type.starts_with("response.");
    if (type == "response.output_text.delta" || type == "response.refusal.delta") {
      streamed_ = true;
      Show(CountAt(event, "output_index"), TextAt(event, "delta"));
    } else if (type == "response.output_item.done") {
      items_[CountAt(event, "output_index")] = At(event, "item");
    } else if (type == "response.completed" || type == "response.incomplete") {
      End(At(event, "response"));
    }
  }

  void ReadWhole(const json& response) override {
    if (At(response, "output").is_array()) End(response);
  }

  bool Began() const override { return began_; }
  bool Ended() const override { return ended_; }

  absl::StatusOr<ModelReply> Finish() override {
    if (why_incomplete_ == "content_filter") return FailedPrecondition(why_incomplete_);
    json::array_t replay;
    for (auto& [index, item] : items_) {
      if (!Take(index, item)) continue;
      // Not every field that is given as null is taken back so.
      std::erase_if(item.get_ref<json::object_t&>(),
                    [](const auto& field) { return field.second.is_null(); });
      replay.push_back(std::move(item));
    }
    reply_.message.replay = CanBeReplayed(replay) ? json(replay) : WithoutReasoningItems(replay);
    return std::move(reply_);
  }

 private:
  void End(const json& response) {
    began_ = ended_ = true;
    // Some servers give the items only here, and some only before.
    if (const json::array_t& output = ListAt(response, "output"); output.size() > items_.size()) {
      items_.clear();
      for (const json& item : output) items_.emplace(std::ssize(items_), item);
    }
    why_incomplete_ = TextAt(At(response, "incomplete_details"), "reason");
    reply_.cut_short = TextAt(response, "status") == "incomplete";
    const json& usage = At(response, "usage");
    const json& details = At(usage, "input_tokens_details");
    reply_.tokens = {.input = CountAt(usage, "input_tokens"),
                     .output = CountAt(usage, "output_tokens"),
                     .cache_read = CountAt(details, "cached_tokens"),
                     .cache_write = CountAt(details, "cache_write_tokens")};
  }

  // Adds the item to the message, and mends it. False if it is of a kind that was not asked for.
  bool Take(int64_t index, json& item) {
    Message& message = reply_.message;
    const std::string type = TextAt(item, "type");
    if (type == "message") {
      const std::string text = TextOfResponsesItem(item);
      if (!streamed_) Show(index, text);
      AppendParagraph(message.text, text);
      item["role"] = "assistant";
    } else if (type == "function_call") {
      AddCall({TextAt(item, "call_id"), TextAt(item, "name"), ArgumentsText(At(item, "arguments"))},
              message.calls);
      const ToolUse& call = message.calls.back();
      item.update({{"call_id", call.id}, {"name", call.name}, {"arguments", SoundArguments(call)}});
    } else if (type == "reasoning") {
      for (const json& part :
           ListAt(item, ListAt(item, "content").empty() ? "summary" : "content")) {
        AppendParagraph(message.reasoning, TextAt(part, "text"));
      }
    } else {
      return false;
    }
    return true;
  }

  void Show(int64_t index, const std::string& text) {
    if (text.empty()) return;
    const int block = shown_.try_emplace(index, static_cast<int>(shown_.size())).first->second;
    if (listener_.on_text) listener_.on_text(block, text);
  }

  const ReplyListener& listener_;
  ModelReply reply_{.message = {.role = Message::Role::kAssistant}};
  // These two are by the index in the output.
  std::map<int64_t, json> items_;
  std::map<int64_t, int> shown_;
  std::string why_incomplete_;
  bool streamed_ = false;
  bool began_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<ReplyReader> NewResponsesReader(const ReplyListener& listener) {
  return std::make_unique<ResponsesReader>(listener);
}

}  // namespace fixrunner::orchestrator
