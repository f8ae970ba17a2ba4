#include <random>

#include "absl/strings/str_split.h"
#include "cli/arguments.h"
#include "cli/commands/fix_plan.h"
#include "cli/commands/values.h"
#include "cli/view/phrases.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using Words = std::vector<std::string>;

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

Words Split(absl::string_view command) { return SplitCommand("--test", command).value(); }

Invocation Parse(const Words& words) { return std::get<Invocation>(ParseArguments(words).value()); }

absl::StatusOr<FixPlan> Plan(Words words) {
  words.insert(words.begin(), "fix");
  ASSIGN_OR_RETURN(const auto parsed, ParseArguments(words));
  return PlanFix(std::get<FixOptions>(std::get<Invocation>(parsed).command));
}

TEST(SplitCommandTest, FollowsAShellsQuoting) {
  EXPECT_THAT(Split("  npm\trun  test\r\n"), ElementsAre("npm", "run", "test"));
  EXPECT_THAT(Split(R"(a 'b "c' "d \"e\" \n" f\ g h'i'"j")"),
              ElementsAre("a", "b \"c", "d \"e\" \\n", "f g", "hij"));
  EXPECT_THAT(Split("a \\\n  b"), ElementsAre("a", "b"));
  EXPECT_THAT(Split(" "), IsEmpty());
}

TEST(SplitCommandTest, KeepsWhatTheProgramItselfReads) {
  EXPECT_THAT(
      Split("go test -run ^TestA$ ./... CC=gcc test/*.js t.py::a[1]"),
      ElementsAre("go", "test", "-run", "^TestA$", "./...", "CC=gcc", "test/*.js", "t.py::a[1]"));
  EXPECT_THAT(Split("sh -c 'a && b > $c'"), ElementsAre("sh", "-c", "a && b > $c"));
}

TEST(SplitCommandTest, RefusesWhatOnlyAShellCouldDo) {
  for (const char* command : {"a && b", "a|b", "a > f", "a 2>&1", "a; b", "CI=1 a", "a $HOME",
                              "a $(b)", "a `b`", "a\nb"}) {
    EXPECT_THAT(SplitCommand("--test", command), FailsWith(kInvalid, "sh -c")) << command;
  }
  EXPECT_THAT(SplitCommand("--test", "a && b $X"),
              FailsWith(kInvalid, R"(--test "sh -c 'a && b \$X'")"));
}

TEST(SplitCommandTest, RefusesAnOpenQuote) {
  EXPECT_THAT(SplitCommand("--test", "a \"b\\\""), FailsWith(kInvalid, "never closed"));
}

TEST(SplitCommandTest, ReadsBackAnyCommandThatWePrint) {
  constexpr absl::string_view kAlphabet = "ab '\"\\$&|;<>`*=#";
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    Strings words;
    words.Add("program");
    for (int i = 0; i < 3; ++i) {
      std::string& word = *words.Add();
      while (random() % 5 != 0) word += kAlphabet[random() % kAlphabet.size()];
    }
    ASSERT_THAT(Split(CommandLine(words)), ElementsAreArray(words));
  }
}

TEST(ParseAgeTest, NeedsAUnitExceptForZero) {
  EXPECT_EQ(ParseAgeSeconds("--age", "0").value(), 0);
  EXPECT_EQ(ParseAgeSeconds("--age", "90m").value(), 5400);
  EXPECT_EQ(ParseAgeSeconds("--age", "2w").value(), 1'209'600);
  for (const char* text : {"7", "-1d", "d", "1.5h", "", "99999999999999999999d"}) {
    EXPECT_THAT(ParseAgeSeconds("--age", text), FailsWith(kInvalid, "--age")) << text;
  }
}

TEST(ArgumentsTest, TakesSettingsBeforeAndAfterTheCommand) {
  EXPECT_THAT(Parse({"--port", "9", "fix", "--keep-workspaces", "--local-test-network=false"})
                  .global.setting_flags,
              ElementsAre(Pair("KEEP_WORKSPACES", "true"), Pair("LOCAL_TEST_NETWORK", "false"),
                          Pair("PORT", "9")));
}

TEST(ArgumentsTest, ARepeatedFlagTakesOneWholeValueEachTime) {
  const auto options = std::get<FixOptions>(
      Parse({"fix", "--target", "[a,b]", "--target", "c d", "folder"}).command);
  EXPECT_THAT(options.targets, ElementsAre("[a,b]", "c d"));
  EXPECT_EQ(options.source, "folder");
}

TEST(ArgumentsTest, ListsEverySettingInTheHelpOfSettingsOnly) {
  const auto help = [](const char* command) {
    return std::get<std::string>(ParseArguments({command, "--help"}).value());
  };
  const std::vector<std::string> words =
      absl::StrSplit(help("settings"), absl::ByAnyChar(" \n,[]="), absl::SkipEmpty());
  for (const SettingInfo& info : AllSettings()) {
    EXPECT_THAT(words, testing::Contains(info.FlagName()));
  }
  EXPECT_THAT(help("fix"), Not(HasSubstr("--lease-seconds")));
}

TEST(PlanTest, AnEmptyCommandIsSkippedAndAnAbsentOneDetected) {
  for (const Words& words : {Words{"--build", "", "."}, Words{"--build=", "."}}) {
    ASSERT_OK_AND_ASSIGN(const FixPlan plan, Plan(words));
    EXPECT_TRUE(plan.request.commands().has_build());
    EXPECT_THAT(plan.request.commands().build().words(), IsEmpty());
    EXPECT_FALSE(plan.request.commands().has_install());
  }
}

TEST(PlanTest, CarriesTheFlagsIntoTheRequest) {
  ASSERT_OK_AND_ASSIGN(const FixPlan plan,
                       Plan({"--timeout", "7", "--confirm", "0", "--max-attempts", "2",
                             "--no-cache", "--protect", "p", "--allow", "a", "--junit", "j.xml"}));
  const v1::RunRequest& request = plan.request;
  EXPECT_EQ(request.timeouts().ShortDebugString(), "install: 7 test: 7 build: 7");
  EXPECT_TRUE(request.has_confirm() && request.confirm() == 0);
  EXPECT_TRUE(request.has_cache() && !request.cache());
  EXPECT_EQ(request.max_attempts(), 2);
  EXPECT_THAT(request.protect(), ElementsAre("p"));
  EXPECT_THAT(request.allow(), ElementsAre("a"));
  EXPECT_EQ(request.junit(), "j.xml");
}

TEST(PlanTest, TellsGitUrlsFromPaths) {
  for (const char* url : {"https://example.test/a.git", "git@example.test:a/b.git"}) {
    ASSERT_OK_AND_ASSIGN(const FixPlan plan, Plan({url, "--ref", "v1"}));
    EXPECT_EQ(plan.request.source().git().url(), url);
    EXPECT_EQ(plan.request.source().git().ref(), "v1");
  }
  EXPECT_THAT(Plan({"no/such@folder:1"}), FailsWith(kInvalid, "no/such@folder:1"));
}

TEST(PlanTest, NamesTheFlagAtFault) {
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"--max-attempts", "11"}, "--max-attempts must be from 1 to 10"},
      {{"--confirm", "-1"}, "--confirm must be from 0 to 10"},
      {{"--timeout", "0"}, "--timeout"},
      {{"--timeout", "1m"}, "--timeout takes a whole number"},
      {{"--engine", "magic"}, "--engine must be one of reference, patch, none"},
      {{"--target", "caf\xe9"}, "--target: \"caf\ufffd\" is not UTF-8"},
      {{"--engine", "patch"}, "--engine"},
      {{"--test", ""}, "the test command cannot be skipped"},
      {{"--junit", "../r.xml"}, "--junit"},
      {{"--patch", "no-such.diff"}, "--patch \"no-such.diff\""},
      {{"--patch", "."}, "--patch"},
      {{"--patch", "/dev/zero"}, "larger than 64 MiB"},
      {{"--output", "no-such/fix.diff"}, "--output"},
      {{"--output", "/dev/null/fix.diff"}, "--output"},
      {{"--output", "."}, "--output"},
      {{"--fixture", "f", "--apply"}, "--apply needs a folder"},
      {{"--fixture", "f", "."}, "not both"},
  };
  for (const auto& [words, message] : cases) EXPECT_THAT(Plan(words), FailsWith(kInvalid, message));
}

}  // namespace
}  // namespace fixrunner::cli
