#include "common/lenient_json.h"
#include "orchestrator/models/anthropic.h"
#include "orchestrator/models/dropped_prompt.h"
#include "orchestrator/models/openai.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::orchestrator {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::StartsWith;

const ReplyListener kNobody;

ModelReply Read(std::unique_ptr<ReplyReader> reader, const json& events) {
  for (const json& event : events) reader->ReadEvent(event);
  return reader->Finish().value();
}

// One event for each of the fragments.
Message ReadCalls(const char* fragments) {
  json events;
  for (const json& fragment : json::parse(fragments)) {
    events.emplace_back()["choices"][0]["delta"]["tool_calls"][0] = fragment;
  }
  return Read(NewOpenAiReader(kNobody), events).message;
}

const json kAnthropicEvents = R"([
  {"type": "message_start", "message": {"usage": {"input_tokens": 5, "output_tokens": 1,
      "cache_read_input_tokens": 30, "cache_creation_input_tokens": 7}}},
  {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
  {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "s"}},
  {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": "a"}},
  {"type": "content_block_start", "index": 2, "content_block": {"type": "redacted_thinking", "data": "d"}},
  {"type": "content_block_start", "index": 3, "content_block": {"type": "text", "text": ""}},
  {"type": "content_block_delta", "index": 3, "delta": {"type": "text_delta", "text": "b"}},
  {"type": "content_block_start", "index": 4,
      "content_block": {"type": "tool_use", "id": "t", "name": "read", "input": {}}},
  {"type": "content_block_delta", "index": 4, "delta": {"type": "input_json_delta", "partial_json": "{\"p"}},
  {"type": "message_delta", "delta": {"stop_reason": "max_tokens"},
      "usage": {"input_tokens": null, "output_tokens": 9}}])"_json;

TEST(AnthropicTest, KeepsBlocksInOrderAndReplaysACutCallAsAnObject) {
  std::string shown;
  const ReplyListener listener{.on_text = [&](int block, absl::string_view text) {
    shown += std::to_string(block) + std::string(text);
  }};
  const ModelReply reply = Read(NewAnthropicReader(listener), kAnthropicEvents);

  EXPECT_EQ(shown, "0a1b");
  EXPECT_EQ(reply.message.text, "a\n\nb");
  EXPECT_TRUE(reply.cut_short);
  EXPECT_THAT(reply.tokens, FieldsAre(42, 9, 30, 7));
  EXPECT_THAT(reply.message.calls, ElementsAre(FieldsAre("t", "read", "{\"p")));
  EXPECT_EQ(reply.message.replay["content"], R"([
      {"type": "thinking", "thinking": "", "signature": "s"}, {"type": "text", "text": "a"},
      {"type": "redacted_thinking", "data": "d"}, {"type": "text", "text": "b"},
      {"type": "tool_use", "id": "t", "name": "read", "input": {}}])"_json);
}

TEST(AnthropicTest, DoesNotReplayThinkingThatWasCutBeforeItsSignature) {
  const json events = {kAnthropicEvents[1], kAnthropicEvents.back()};
  EXPECT_EQ(Read(NewAnthropicReader(kNobody), events).message.replay["content"],
            R"json([{"type": "text", "text": "(empty)"}])json"_json);
}

TEST(AnthropicTest, CachesTheSystemPromptAndTheLastTwoUserMessages) {
  const Message user{.text = "u"}, assistant{.role = Message::Role::kAssistant, .text = "a"};
  const json body = NewAnthropicProvider({})->Body(
      {.system = "s", .messages = {user, assistant, user, assistant, user}});

  std::vector<bool> cached;
  for (const json& message : body["messages"]) {
    cached.push_back(message["content"].back().contains("cache_control"));
  }
  EXPECT_THAT(cached, ElementsAre(false, false, true, false, true));
  EXPECT_TRUE(body["system"][0].contains("cache_control"));
  EXPECT_FALSE(body.contains("thinking"));
}

TEST(AnthropicTest, GivesABudgetOnlyToAModelThatRefusesAnEffort) {
  const auto provider = NewAnthropicProvider({.thinking = "medium"});
  const Prompt old{.model = "old", .max_reply_tokens = 8000};
  provider->LearnFrom(old, "adaptive thinking is not supported on this model");

  EXPECT_EQ(provider->Body(old)["thinking"], R"({"type": "enabled", "budget_tokens": 4000})"_json);
  EXPECT_EQ(provider->Body({.model = "new"})["thinking"]["type"], "adaptive");
  EXPECT_EQ(provider->Body({.model = "new"})["output_config"]["effort"], "medium");
}

TEST(OpenAiTest, JoinsInterleavedFragmentsByIndex) {
  EXPECT_THAT(ReadCalls(R"([{"index": 0, "id": "a", "function": {"name": "f", "arguments": "{"}},
                            {"index": 1, "id": "b", "function": {"name": "f", "arguments": "["}},
                            {"index": 0, "function": {"arguments": "}"}},
                            {"index": 1, "id": "", "function": {"name": "", "arguments": "]"}}])")
                  .calls,
              ElementsAre(FieldsAre("a", "f", "{}"), FieldsAre("b", "f", "[]")));
}

TEST(OpenAiTest, JoinsFragmentsThatRepeatTheNameOrChangeTheId) {
  EXPECT_THAT(ReadCalls(R"([{"index": 0, "id": "a", "function": {"name": "f", "arguments": "{"}},
                            {"index": 0, "id": "a", "function": {"name": "f", "arguments": " "}},
                            {"index": 0, "id": "z", "function": {"arguments": "}"}}])")
                  .calls,
              ElementsAre(FieldsAre("a", "f", "{ }")));
}

TEST(OpenAiTest, TellsApartWholeCallsWithOneIdAndNoIndex) {
  EXPECT_THAT(ReadCalls(R"([{"id": "a", "function": {"name": "f", "arguments": {"n": 1}}},
                            {"id": "a", "function": {"name": "f", "arguments": {"n": 2}}}])")
                  .calls,
              ElementsAre(FieldsAre("a", "f", R"({"n":1})"),
                          FieldsAre(StartsWith("call_"), "f", R"({"n":2})")));
}

TEST(OpenAiTest, ReplaysACallsSignatureAndMendsItsArguments) {
  const Message message = ReadCalls(
      R"([{"id": "a", "extra_content": {"s": 1}, "function": {"name": "f", "arguments": "{"}}])");
  EXPECT_EQ(message.replay["tool_calls"], R"([{"id": "a", "type": "function",
      "extra_content": {"s": 1}, "function": {"name": "f", "arguments": "{}"}}])"_json);
}

TEST(OpenAiTest, CapsTheReplyByTheNameThatTheServerHonours) {
  const Prompt prompt{.max_reply_tokens = 9};
  EXPECT_EQ(NewOpenAiProvider({})->Body(prompt)["max_completion_tokens"], 9);
  EXPECT_EQ(NewOpenAiProvider({.base_url = "http://local"})->Body(prompt)["max_tokens"], 9);
}

TEST(ProviderTest, TakesABaseUrlHoweverMuchOfThePathItHas) {
  for (const char* base : {"http://h", "http://h/v1", "http://h/v1/messages"}) {
    EXPECT_EQ(NewAnthropicProvider({.base_url = base})->Url(), "http://h/v1/messages");
  }
  for (const char* base : {"http://v1", "http://v1/v1", "http://v1/v1/chat/completions"}) {
    EXPECT_EQ(NewOpenAiProvider({.base_url = base})->Url(), "http://v1/v1/chat/completions");
  }
  EXPECT_EQ(NewOpenAiProvider({.base_url = "http://h/v1beta/openai"})->Url(),
            "http://h/v1beta/openai/chat/completions");
}

TEST(ProviderTest, ReadsEventsWithAnyValueOfTheWrongType) {
  json events = kAnthropicEvents;
  events.push_back(R"({"usage": {"prompt_tokens": 1}, "choices": [{"finish_reason": "stop",
      "delta": {"content": "a", "reasoning": "r", "tool_calls": [
          {"index": 0, "id": "a", "function": {"name": "f", "arguments": "{}"}}]}}]})"_json);
  const json leaves = events.flatten();
  for (const auto& leaf : leaves.items()) {
    for (json::json_pointer at(leaf.key()); !at.empty(); at.pop_back()) {
      for (const json& wrong : R"([null, true, -1e300, "x", [1], {"a": 1}])"_json) {
        json broken = events;
        broken[at] = wrong;
        for (const auto new_reader : {NewAnthropicReader, NewOpenAiReader}) {
          ASSERT_EQ(Read(new_reader(kNobody), broken).message.replay["role"], "assistant") << at;
        }
      }
    }
  }
}

TEST(LenientJsonTest, RefusesDeepNestingAndMendsBadBytes) {
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  EXPECT_TRUE(lenient::ParseObject("{\"a\":" + deep + "}").is_null());
  EXPECT_EQ(lenient::ParseObject("{\"a\":\"\xFF\"}")["a"], "\uFFFD");
  EXPECT_EQ(lenient::Print("\xFF"), "\"\uFFFD\"");
}

TEST(DroppedPromptTest, WarnsOfAShortCountButNotOfTextThatPacksWell) {
  Prompt code, ruled;
  for (int line = 0; line < 1000; ++line) {
    code.system += "total = add(total, item.price);\n";
    ruled.system += std::string(40, ' ') + std::string(60, '=') + " ok fine\n";
  }
  EXPECT_THAT(WarnOfDroppedPrompt(code, 4096), testing::HasSubstr("MODEL_CONTEXT_TOKENS"));
  EXPECT_EQ(WarnOfDroppedPrompt(code, 8000), "");
  EXPECT_EQ(WarnOfDroppedPrompt(code, 0), "");
  EXPECT_EQ(WarnOfDroppedPrompt(ruled, 4096), "");
}

}  // namespace
}  // namespace fixrunner::orchestrator
