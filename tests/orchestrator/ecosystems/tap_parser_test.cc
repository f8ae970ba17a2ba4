#include "orchestrator/ecosystems/tap_parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr absl::string_view kNested = R"(TAP version 13
# Subtest: outer
    ok 1 - should be equal
    # Subtest: inner
        not ok 1 - Cannot use 'in' operator
          ---
          source: |
            ok 2 - quoted
          ...
        1..1
    not ok 2 - inner # time=1.2ms
    1..2
not ok 1 - outer # time=3ms
ok 2 - later # SKIP slow
1..2)";

TapParser Parse(absl::string_view text) {
  TapParser parser;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) parser.Add(line);
  return parser;
}

// Such as "+passed", "-failed" and "~skipped".
std::vector<std::string> Results(const TapParser& parser) {
  std::vector<std::string> results;
  for (const auto& point : parser.points()) results.push_back("?+-~"[point.status] + point.name);
  return results;
}

TEST(TapParserTest, TheUnitIsTheNamedTestAndItsAssertionsGiveItsMessage) {
  const TapParser parser = Parse(kNested);
  EXPECT_THAT(Results(parser), ElementsAre("-outer > inner", "-outer", "~later"));
  EXPECT_THAT(parser.points().front().message, HasSubstr("Cannot use 'in' operator"));
  EXPECT_TRUE(parser.is_complete());
}

TEST(TapParserTest, NamesLoseTheirNumbersAndTimes) {
  EXPECT_THAT(Results(Parse("1..4\nok 1 adds in 5ms\nok 7 - a # b \nnot ok - c # TODO\nokay\nok")),
              ElementsAre("+adds", "+a # b", "~c", "+"));
}

TEST(TapParserTest, ATestWithAFailedAssertionFailsWhateverItSays) {
  EXPECT_THAT(Results(Parse("    not ok 1\n    1..1\nok 1 - a\n1..1")), ElementsAre("-a"));
}

TEST(TapParserTest, SurplusOrMissingPointsAreIncomplete) {
  for (const char* text : {"1..1\nnot ok 1 a\nok 1 a", "1..2\nok 1", "1..1\nok 1\nBail out!",
                           "1..1\nok 1\nTAP version 13", "1..1\nok 1\n    ok 1"}) {
    EXPECT_FALSE(Parse(text).is_complete()) << text;
  }
}

TEST(TapParserTest, NoTruncatedStreamIsComplete) {
  for (size_t size = 0; size < kNested.size(); ++size) {
    ASSERT_FALSE(Parse(kNested.substr(0, size)).is_complete()) << size;
  }
}

TEST(TapParserTest, ShuffledLinesNeverPassAFailedTest) {
  std::mt19937 random(1);
  const std::vector<absl::string_view> lines = absl::StrSplit(kNested, '\n');
  for (int round = 0; round < 3000; ++round) {
    TapParser parser;
    for (int i = 0; i < 30; ++i) parser.Add(lines[random() % lines.size()]);
    ASSERT_THAT(Results(parser), Not(Contains("+outer")));
  }
}

TEST(TapParserTest, TakesAHundredThousandTests) {
  TapParser parser;
  for (int test = 1; test <= 100'000; ++test) {
    parser.Add("        ok 1");
    parser.Add(absl::StrCat("    ok ", test, " - case ", test));
  }
  parser.Add("ok 1 - file");
  EXPECT_EQ(parser.points().size(), 100'001U);
}

}  // namespace
}  // namespace fixrunner::orchestrator
