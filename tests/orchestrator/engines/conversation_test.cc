#include "orchestrator/engines/conversation.h"

#include <gmock/gmock.h>

#include <random>

#include "absl/strings/str_cat.h"

namespace fixrunner::orchestrator {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr int64_t kWindow = 4000;

void ExpectWellFormed(const std::vector<Message>& messages) {
  ASSERT_EQ(messages.size() % 2, 1);
  EXPECT_TRUE(messages[0].results.empty());
  for (size_t i = 1; i < messages.size(); i += 2) {
    EXPECT_EQ(messages[i].role, Message::Role::kAssistant);
    ASSERT_EQ(messages[i].calls.size(), messages[i + 1].results.size());
    for (size_t j = 0; j < messages[i].calls.size(); ++j) {
      EXPECT_EQ(messages[i].calls[j].id, messages[i + 1].results[j].call_id);
    }
  }
}

TEST(ConversationTest, AnyConversationFitsAndKeepsItsTaskItsFeedbackAndItsPairs) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Conversation conversation({}, kWindow);
    conversation.Say("the task");
    std::string feedback;
    for (int turn = 0; turn < 60; ++turn) {
      Message reply{.role = Message::Role::kAssistant, .text = std::string(random() % 1000, 'r')};
      reply.calls.resize(random() % 6);
      for (ToolUse& call : reply.calls) call.id = absl::StrCat(random());
      conversation.Hear(reply, 0);
      for (const ToolUse& call : reply.calls) {
        conversation.Answer({call.id, std::string(random() % 4000, 'o')});
      }
      if (reply.calls.empty()) conversation.Say(feedback = absl::StrCat("feedback ", turn, "."));

      conversation.Fit();

      const std::vector<Message>& messages = conversation.prompt().messages;
      ASSERT_LE(conversation.EstimateTokens(), kWindow) << "seed " << seed;
      ExpectWellFormed(messages);
      EXPECT_THAT(messages[0].text, StartsWith("the task"));
      std::string said;
      for (const Message& message : messages) said += message.text;
      ASSERT_THAT(said, HasSubstr(feedback)) << "seed " << seed;
    }
  }
}

TEST(ConversationTest, LearnsFromTheServersCountThatTextIsDense) {
  Conversation conversation({}, kWindow);
  conversation.Say(std::string(3000, 't'));
  const int64_t guess = conversation.EstimateTokens();

  conversation.Hear({.role = Message::Role::kAssistant}, 2 * guess);

  EXPECT_GE(conversation.EstimateTokens(), 2 * guess);
}

}  // namespace
}  // namespace fixrunner::orchestrator
