#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "orchestrator/chat/history.h"
#include "orchestrator/chat/turn_text.h"

namespace fixrunner::orchestrator {
namespace {

using testing::HasSubstr;

TEST(TurnTextTest, AClientEndsUpWithTheLastTryWhateverCameBefore) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::map<std::string, std::string> shown;
    const ChatEventSink client = [&](const v1::ChatEvent& event) {
      if (event.has_text_reset()) shown.erase(event.text_reset().block());
      if (event.has_text_delta()) shown[event.text_delta().block()] += event.text_delta().text();
    };
    TurnText text(3, client);
    std::map<std::string, std::string> said;
    for (unsigned tries = 1 + (random() % 3); tries > 0; --tries) {
      text.Retry();
      said.clear();
      for (unsigned slices = random() % 6; slices > 0; --slices) {
        const int block = static_cast<int>(random() % 2);
        const std::string slice(1 + (random() % 3), random() % 4 == 0 ? 'a' : 'b');
        said["3-" + std::to_string(block)] += slice;
        text.Add(block, slice);
      }
    }
    text.Finish();
    ASSERT_EQ(shown, said) << round;
  }
}

class HistoryTest : public testing::TestWithParam<std::string> {
 protected:
  static void AddExchange(History& history, const std::string& prompt, size_t result_bytes) {
    history.AddPrompt(prompt);
    history.AddReply({.role = Message::Role::kAssistant, .calls = {{"id", "tool", "{}"}}});
    history.AddResult({"id", "head" + std::string(result_bytes, 'x') + "tail"});
  }

  // As a client that sends it back would have it read.
  static size_t MessagesRead(const History& history) {
    return History(GetParam(), history.ToJson()).messages().size();
  }

  History history_{GetParam(), ""};
};

TEST_P(HistoryTest, ReadsWhatItWrote) {
  AddExchange(history_, "first", 1);
  AddExchange(history_, "second", 1);
  history_.AddReply({.role = Message::Role::kAssistant, .text = "answer"});
  EXPECT_EQ(History(GetParam(), history_.ToJson()).ToJson(), history_.ToJson());
  EXPECT_FALSE(history_.Fit(10'000));
}

TEST_P(HistoryTest, ACallWithoutItsResultVoidsIt) {
  history_.AddPrompt("first");
  history_.AddReply({.role = Message::Role::kAssistant, .calls = {{"id", "tool", "{}"}}});
  EXPECT_EQ(MessagesRead(history_), 0);
  history_.AddResult({"other", "text"});
  EXPECT_EQ(MessagesRead(history_), 0);
}

TEST_P(HistoryTest, ALongResultIsCutBeforeAnyQuestionGoes) {
  AddExchange(history_, "first", 1);
  AddExchange(history_, "second", 250'000);
  EXPECT_TRUE(history_.Fit(50'000));
  EXPECT_EQ(history_.messages().front().text, "first");
  EXPECT_THAT(history_.messages().back().results[0].text, HasSubstr(": 225008 left out"));
}

TEST_P(HistoryTest, OldResultsAreCutFurtherThanNewOnes) {
  for (int i = 0; i < 20; ++i) AddExchange(history_, "question", 3000);
  EXPECT_TRUE(history_.Fit(30'000));
  EXPECT_EQ(MessagesRead(history_), 41);
  EXPECT_EQ(history_.messages().back().results[0].text.size(), 3008);
}

TEST_P(HistoryTest, ThenOldQuestionsGoWhole) {
  for (const char letter : {'a', 'b', 'c'}) AddExchange(history_, std::string(4000, letter), 600);
  EXPECT_TRUE(history_.Fit(6000));
  EXPECT_EQ(history_.messages().front().text, std::string(4000, 'c'));
  EXPECT_EQ(history_.messages().back().results[0].text.size(), 608);
  EXPECT_EQ(MessagesRead(history_), 3);
}

TEST_P(HistoryTest, ALongResultKeepsItsEnds) {
  AddExchange(history_, "only", 500'000);
  EXPECT_TRUE(history_.Fit(6000));
  EXPECT_LT(history_.ToJson().size(), 6000);
  EXPECT_THAT(history_.ToJson(), testing::AllOf(HasSubstr("headx"), HasSubstr("xtail")));
}

INSTANTIATE_TEST_SUITE_P(Providers, HistoryTest, testing::Values("anthropic", "openai"));

}  // namespace
}  // namespace fixrunner::orchestrator
