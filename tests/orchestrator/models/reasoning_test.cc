#include <gmock/gmock.h>

#include "orchestrator/models/anthropic.h"
#include "orchestrator/models/openai.h"
#include "orchestrator/models/responses.h"
#include "orchestrator/models/retirements.h"
#include "orchestrator/models/signed_reasoning.h"

namespace fixrunner::orchestrator {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

const ReplyListener kDeaf;

const json kOutput = R"([
    {"type": "reasoning", "id": "rs", "summary": [{"text": "Hm."}], "encrypted_content": "e"},
    {"type": "message", "id": "msg", "role": "assistant", "phase": "commentary",
     "content": [{"type": "output_text", "text": "Looking."}]},
    {"type": "function_call", "id": "fc", "call_id": "c", "name": "f", "arguments": "{}"}])"_json;
const json kOutputWithoutReasoning = R"([
    {"type": "message", "role": "assistant", "phase": "commentary", "content": "Looking."},
    {"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"}])"_json;

Message MessageOfOutput(const json& output, const ReplyListener& listener = kDeaf) {
  const auto reader = NewResponsesReader(listener);
  reader->ReadWhole({{"output", output}});
  return reader->Finish().value().message;
}

Message MessageOfDetails(const json& pieces) {
  const auto reader = NewOpenAiReader(kDeaf);
  for (const json& piece : pieces) {
    json event;
    event["choices"][0]["delta"]["reasoning_details"][0] = piece;
    reader->ReadEvent(event);
  }
  return reader->Finish().value().message;
}

TEST(ResponsesTest, ShowsAWholeResponseAndReplaysItsItems) {
  std::string shown;
  const Message message = MessageOfOutput(
      kOutput, {.on_text = [&](int, absl::string_view text) { shown += std::string(text); }});
  EXPECT_EQ(shown, "Looking.");
  EXPECT_EQ(message.reasoning, "Hm.");
  EXPECT_THAT(message.calls, ElementsAre(FieldsAre("c", "f", "{}")));
  EXPECT_EQ(ToResponsesItems({message}), kOutput);
}

TEST(ResponsesTest, DoesNotReplayReasoningThatTheServerWouldRefuse) {
  json unencrypted = kOutput;
  unencrypted[0]["encrypted_content"] = nullptr;
  EXPECT_EQ(MessageOfOutput(unencrypted).replay, kOutputWithoutReasoning);
  EXPECT_EQ(MessageOfOutput(json::array({kOutput[0]})).replay[0]["content"], kNoText);
}

TEST(ResponsesTest, ReadsItemsWithAnyValueOfTheWrongType) {
  const json leaves = kOutput.flatten();
  for (const auto& leaf : leaves.items()) {
    for (json::json_pointer at(leaf.key()); !at.empty(); at.pop_back()) {
      for (const json& wrong : R"([null, true, -1e300, "x", [1], {"a": 1}])"_json) {
        json broken = kOutput;
        broken[at] = wrong;
        std::vector<Message> messages = {MessageOfOutput(broken)};
        DropSignedReasoning(messages);
        ASSERT_FALSE(ToResponsesItems(messages).empty()) << at;
      }
    }
  }
}

TEST(ResponsesTest, AReplyFromOneApiGoesToTheOther) {
  Message message = MessageOfOutput(kOutput);
  message.replay = ToOpenAiMessages({message})[0];
  EXPECT_EQ(message.replay["tool_calls"][0]["id"], "c");
  EXPECT_EQ(ToResponsesItems({message})[1], kOutputWithoutReasoning[1]);
}

TEST(ResponsesTest, IsForOpenAiItselfAndKeepsItsCacheKeyAsAConversationGrows) {
  EXPECT_TRUE(IsOpenAiItself({}));
  EXPECT_TRUE(IsOpenAiItself({.base_url = "https://eu.api.openai.com/v1"}));
  EXPECT_FALSE(IsOpenAiItself({.base_url = "https://api.openai.com.example"}));
  const auto provider = NewResponsesProvider({});
  EXPECT_EQ(provider->Url(), "https://api.openai.com/v1/responses");
  const auto key = [&](std::vector<Message> messages) {
    return provider->Body({.messages = std::move(messages)})["prompt_cache_key"];
  };
  EXPECT_EQ(key({{.text = "a"}}), key({{.text = "a"}, MessageOfOutput(kOutput), {.text = "b"}}));
  EXPECT_NE(key({{.text = "a"}}), key({{.text = "b"}}));
}

TEST(ResponsesTest, AsksForNoEncryptedReasoningOnlyOfAModelThatHasNone) {
  const auto provider = NewResponsesProvider({});
  provider->LearnFrom({.model = "plain"}, R"({"error": {"param": "include"}})");
  EXPECT_FALSE(provider->Body({.model = "plain"}).contains("include"));
  EXPECT_TRUE(provider->Body({.model = "other"}).contains("include"));
}

TEST(OpenRouterTest, JoinsThePiecesOfEachBlockOfReasoning) {
  const Message message = MessageOfDetails(R"([
      {"type": "reasoning.text", "index": 0, "text": "a", "signature": null}, 7,
      {"type": "reasoning.text", "index": 0, "text": "b", "format": "f"},
      {"type": "reasoning.text", "index": 0, "signature": "s"},
      {"type": "reasoning.text", "index": 0, "text": "c"},
      {"type": "reasoning.summary", "index": 1, "summary": "d"},
      {"type": "reasoning.summary", "index": 1, "summary": "e"},
      {"type": "reasoning.encrypted", "index": 1, "data": "x"},
      {"type": "reasoning.encrypted", "index": 1, "data": "y"}])"_json);
  EXPECT_EQ(message.replay["reasoning_details"], R"([
      {"type": "reasoning.text", "index": 0, "text": "ab", "format": "f", "signature": "s"},
      {"type": "reasoning.text", "index": 0, "text": "c"},
      {"type": "reasoning.summary", "index": 1, "summary": "de"},
      {"type": "reasoning.encrypted", "index": 1, "data": "x"},
      {"type": "reasoning.encrypted", "index": 1, "data": "y"}])"_json);
}

TEST(OpenRouterTest, AsksForCachingOnlyForClaudeAndUntilThatIsRefused) {
  const auto provider = NewOpenAiProvider({.base_url = "http://local"});
  const Prompt claude{.model = "anthropic/claude"};
  EXPECT_FALSE(provider->Body({.model = "other"}).contains("cache_control"));
  EXPECT_TRUE(provider->Body(claude).contains("cache_control"));
  provider->LearnFrom(claude, "unknown field cache_control");
  EXPECT_FALSE(provider->Body(claude).contains("cache_control"));
}

TEST(SignedReasoningTest, GoesInEveryFormButThoseThatServersNeedBack) {
  const json deepseek = R"({"content": "a", "reasoning_content": "r"})"_json;
  const json gemini = R"({"reasoning_details": [{"format": "google-gemini-v1"}]})"_json;
  std::vector<Message> messages = {
      MessageOfOutput(kOutput),
      {.replay = R"({"content": [{"type": "redacted_thinking"}, {"type": "tool_use"}]})"_json},
      {.replay = R"({"content": "a", "reasoning": "r", "reasoning_details": [{}]})"_json},
      {.replay = deepseek},
      {.replay = gemini}};

  EXPECT_TRUE(DropSignedReasoning(messages));

  EXPECT_EQ(messages[0].replay, kOutputWithoutReasoning);
  EXPECT_EQ(messages[1].replay["content"], R"([{"type": "tool_use"}])"_json);
  EXPECT_EQ(messages[2].replay, R"({"content": "a"})"_json);
  EXPECT_EQ(messages[3].replay, deepseek);
  EXPECT_EQ(messages[4].replay, gemini);
  EXPECT_FALSE(DropSignedReasoning(messages));
}

TEST(ThinkingTest, NoneTurnsItOffInEachApi) {
  const ModelEndpoint none{.thinking = "none"};
  EXPECT_EQ(NewOpenAiProvider(none)->Body({})["reasoning_effort"], "none");
  EXPECT_EQ(NewResponsesProvider(none)->Body({})["reasoning"]["effort"], "none");
  const auto anthropic = NewAnthropicProvider(none);
  EXPECT_EQ(anthropic->Body({})["thinking"]["type"], "disabled");
  EXPECT_FALSE(anthropic->Body({}).contains("output_config"));
  anthropic->LearnFrom({}, "Use thinking.type.between_tools");
  EXPECT_EQ(anthropic->Body({})["thinking"]["type"], "between_tools");
}

TEST(RetirementTest, IsToldInTheRightTenseAndOnlyOfThatModel) {
  const auto on = [](int day) {
    return absl::FromCivil(absl::CivilDay(2026, 12, day), absl::UTCTimeZone());
  };
  EXPECT_THAT(RetirementOf("gpt-5", on(10)),
              FieldsAre("OpenAI retires gpt-5 on 2026-12-11.", HasSubstr("MODEL"), false));
  EXPECT_THAT(RetirementOf("gpt-5-2025-08-07", on(11)),
              FieldsAre(HasSubstr("retired"), HasSubstr("such as gpt-"), true));
  EXPECT_EQ(RetirementOf("gpt-5.5", on(11)).what, "");
}

}  // namespace
}  // namespace fixrunner::orchestrator
