#include <map>

#include "common/lenient_json.h"
#include "common/status.h"
#include "orchestrator/models/anthropic.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::At;
using lenient::CountAt;
using lenient::TextAt;
using nlohmann::json;

void Append(json& block, const char* name, const std::string& more) {
  if (!block[name].is_string()) block[name] = "";
  block[name].get_ref<std::string&>() += more;
}

class AnthropicReader : public ReplyReader {
 public:
  explicit AnthropicReader(const ReplyListener& listener) : listener_(listener) {}

  void ReadEvent(const json& event) override {
    const std::string& type = TextAt(event, "type");
    if (type == "message_start") {
      began_ = true;
      ReadUsage(At(At(event, "message"), "usage"));
    } else if (type == "content_block_start") {
      StartBlock(CountAt(event, "index"), At(event, "content_block"));
    } else if (type == "content_block_delta") {
      const auto block = blocks_.find(CountAt(event, "index"));
      if (block != blocks_.end()) Extend(block->second, At(event, "delta"));
    } else if (type == "message_delta") {
      stop_reason_ = TextAt(At(event, "delta"), "stop_reason");
      ReadUsage(At(event, "usage"));
    } else if (type == "message_stop") {
      ended_ = true;
    }
  }

  void ReadWhole(const json& response) override {
    began_ = ended_ = At(response, "content").is_array();
    for (const json& block : lenient::ListAt(response, "content")) {
      StartBlock(std::ssize(blocks_), block);
    }
    stop_reason_ = TextAt(response, "stop_reason");
    ReadUsage(At(response, "usage"));
  }

  bool Began() const override { return began_; }
  bool Ended() const override { return ended_; }

  absl::StatusOr<ModelReply> Finish() override {
    if (stop_reason_ == "refusal") return FailedPrecondition("refusal");
    ModelReply reply{.message = {.role = Message::Role::kAssistant}, .tokens = tokens_};
    reply.tokens.input += tokens_.cache_read + tokens_.cache_write;
    reply.cut_short =
        stop_reason_ == "max_tokens" || stop_reason_ == "model_context_window_exceeded";
    Message& message = reply.message;
    json::array_t replay;
    for (auto& [index, block] : blocks_) {
      json& content = block.content;
      const std::string type = TextAt(content, "type");
      if (type == "text") {
        AppendParagraph(message.text, TextAt(content, "text"));
      } else if (type == "thinking") {
        AppendParagraph(message.reasoning, TextAt(content, "thinking"));
        // Cut off before it was signed, it would be refused.
        if (reply.cut_short && TextAt(content, "signature").empty()) continue;
      } else if (type == "tool_use") {
        if (block.arguments.empty()) block.arguments = ArgumentsText(At(content, "input"));
        AddCall({TextAt(content, "id"), TextAt(content, "name"), block.arguments}, message.calls);
        content.update(ToAnthropicBlock(message.calls.back()));
      }
      replay.push_back(std::move(content));
    }
    message.replay = ToAnthropicReply(std::move(replay));
    return reply;
  }

 private:
  struct Block {
    json content;
    std::string arguments;
    int text_number = 0;
  };

  void StartBlock(int64_t index, const json& content) {
    if (!content.is_object()) return;
    Block& block = blocks_[index] = {.content = content};
    if (TextAt(content, "type") != "text") return;
    block.text_number = text_blocks_++;
    Show(block, TextAt(content, "text"));
  }

  void Extend(Block& block, const json& delta) {
    const std::string& type = TextAt(delta, "type");
    if (type == "text_delta") {
      Append(block.content, "text", TextAt(delta, "text"));
      Show(block, TextAt(delta, "text"));
    } else if (type == "thinking_delta") {
      Append(block.content, "thinking", TextAt(delta, "thinking"));
    } else if (type == "signature_delta") {
      block.content["signature"] = TextAt(delta, "signature");
    } else if (type == "input_json_delta") {
      block.arguments += ArgumentsText(At(delta, "partial_json"));
    }
  }

  void Show(const Block& block, const std::string& text) const {
    if (listener_.on_text && !text.empty()) listener_.on_text(block.text_number, text);
  }

  // Each count is a total so far, and may be left out.
  void ReadUsage(const json& usage) {
    for (const auto& [name, count] : {std::pair{"input_tokens", &tokens_.input},
                                      {"output_tokens", &tokens_.output},
                                      {"cache_read_input_tokens", &tokens_.cache_read},
                                      {"cache_creation_input_tokens", &tokens_.cache_write}}) {
      if (const int64_t total = CountAt(usage, name); total > 0) *count = total;
    }
  }

  const ReplyListener& listener_;
  std::map<int64_t, Block> blocks_;
  int text_blocks_ = 0;
  // Its `input` is without the cache counts, as the API gives it.
  TokenCounts tokens_;
  std::string stop_reason_;
  bool began_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<ReplyReader> NewAnthropicReader(const ReplyListener& listener) {
  return std::make_unique<AnthropicReader>(listener);
}

}  // namespace fixrunner::orchestrator
