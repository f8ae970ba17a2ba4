#include "orchestrator/workspaces/command_log.h"

#include <gtest/gtest.h>

namespace fixrunner::orchestrator {
namespace {

TEST(CappedLogTest, KeepsAllUpToTheCap) {
  CappedLog log(8);
  log.Append("1234");
  log.Append("5678");
  EXPECT_EQ(log.Text(), "12345678");
  EXPECT_FALSE(log.truncated());
}

TEST(CappedLogTest, KeepsHeadAndTailHoweverTheOutputIsCut) {
  const std::string output = "abcé" + std::string(100, '-') + "éxyz";
  for (size_t piece = 1; piece <= output.size(); ++piece) {
    CappedLog log(8);
    for (size_t at = 0; at < output.size(); at += piece) log.Append(output.substr(at, piece));
    ASSERT_EQ(log.Text(), "abc\n[output truncated at 8 bytes: 104 left out here]\nxyz") << piece;
  }
}

TEST(CappedLogTest, LiveOutputNeverSplitsACharacter) {
  CappedLog log(8);
  log.Append("a\xc3");
  EXPECT_EQ(log.TakeNew(), "a");
  log.Append("\xa9\xff!");
  EXPECT_EQ(log.TakeNew(), "é\uFFFD!");
  EXPECT_EQ(log.TakeNew(), "");
}

}  // namespace
}  // namespace fixrunner::orchestrator
