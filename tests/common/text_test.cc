#include "common/text.h"

#include <gtest/gtest.h>

namespace fixrunner {
namespace {

TEST(TextTest, ReplacesOnlyTheBytesThatAreNotUtf8) {
  EXPECT_EQ(ToValidUtf8("a\xff\xfeé\n\x1b"), "a\uFFFD\uFFFDé\n\x1b");
  EXPECT_EQ(ToValidUtf8(std::string("a\0b", 3)), std::string("a\0b", 3));
}

TEST(TextTest, FindsWhereACharacterIsCut) {
  const std::string text = "a😀";
  for (size_t size = 1; size < text.size(); ++size) {
    EXPECT_EQ(WholeCharacters(text.substr(0, size)), 1U);
  }
  EXPECT_EQ(WholeCharacters(text), text.size());
}

TEST(TextTest, QuotesWithoutControlCharacters) {
  EXPECT_EQ(Quoted("a\"\x1b\n"), R"("a\"\u001b\n")");
}

}  // namespace
}  // namespace fixrunner
