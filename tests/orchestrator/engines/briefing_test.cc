#include "orchestrator/engines/briefing.h"

#include <gmock/gmock.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "orchestrator/engines/suspects.h"

namespace fixrunner::orchestrator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class BriefingTest : public testing::Test {
 protected:
  void Put(const std::string& path, std::string text = "") {
    source_.insert_or_assign(path, File(std::move(text)));
  }

  void Fail(const std::string& id, const std::string& message, const std::string& file = "") {
    v1::TestResult& failure = feedback_.failures.emplace_back();
    failure.set_id(id);
    failure.set_message(message);
    failure.set_file(file);
  }

  std::vector<std::string> Suspects() const {
    std::vector<std::string> places;
    for (const Suspect& suspect : FindSuspects(feedback_, context_)) {
      places.push_back(suspect.path);
      for (const int line : suspect.lines) absl::StrAppend(&places.back(), ":", line);
    }
    return places;
  }

  Tree source_;
  Feedback feedback_;
  EngineContext context_{.source = source_, .is_protected = [](absl::string_view path) {
                           return absl::StrContains(path, "test");
                         }};
};

TEST_F(BriefingTest, FollowsTheTracesOfEachLanguage) {
  for (const char* path : {"src/a.ts", "a.ts", "pkg/b.py", "sub/c.go", "src/d.rs", "index.js"}) {
    Put(path);
  }
  feedback_.output =
      "at f (/workspace/repo/src/a.ts:12:3)\n"
      "at g (/workspace/repo/node_modules/x/index.js:1:1)\n"
      "File \"/workspace/repo/pkg/b.py\", line 7, in h\n"
      "    c.go:9: wrong\n"
      " --> src/d.rs:4:5\n"
      "src/a.ts(30,1): error TS2322\n";

  EXPECT_THAT(Suspects(), ElementsAre("src/a.ts:12:30", "pkg/b.py:7", "sub/c.go:9", "src/d.rs:4"));
}

TEST_F(BriefingTest, GoesFromATestToTheCodeThatItImports) {
  Put("test/price.js", "const { total } = require('../lib/cart');\n");
  Put("lib/cart/index.js");
  Put("lib/price.js");
  Put("lib/unrelated.js");
  Put("docs/cart.md");
  Fail("totals", "1 !== 2", "test/price.js");

  EXPECT_THAT(Suspects(), ElementsAre("test/price.js", "lib/cart/index.js", "lib/price.js"));
}

TEST_F(BriefingTest, ShowsTheNamedPartOfALargeFile) {
  std::string text;
  for (int line = 1; line <= 5000; ++line) absl::StrAppend(&text, "line ", line, ";\n");
  Put("big.js", text);
  Fail("t", "at big.js:2500:1");

  const std::string task = DescribeTask(context_, feedback_, 10'000);

  EXPECT_THAT(task, HasSubstr("line 2500;"));
  EXPECT_THAT(task, Not(HasSubstr("line 2000;")));
}

TEST_F(BriefingTest, StaysInItsBudgetHoweverLargeTheRepository) {
  for (int i = 0; i < 20'000; ++i) {
    const std::string path = absl::StrCat(i % 2 == 0 ? "src/" : "test/", i % 50, "/f", i, ".js");
    Put(path, std::string(i < 20 ? 100'000 : 1, 'x'));
    if (i < 3000) Fail(absl::StrCat("case ", i), path + ":1 " + std::string(2000, 'y'));
  }
  feedback_.output = std::string(400'000, 'z');
  constexpr size_t kWording = 700;

  for (const size_t budget : {1500, 6000, 60'000}) {
    const std::string task = DescribeTask(context_, feedback_, budget);
    EXPECT_LE(task.size(), budget + kWording);
    EXPECT_THAT(task, HasSubstr("FAILED case 0"));
    EXPECT_THAT(task, HasSubstr("files)"));
    EXPECT_LE(DescribeFeedback(feedback_, budget).size(), budget + kWording);
  }
}

TEST_F(BriefingTest, UsersTextIsNotTakenForAPlaceholder) {
  Put("a.js");
  context_.request.set_instruction("Keep {files} as it is.");

  EXPECT_THAT(DescribeTask(context_, feedback_, 5000), HasSubstr("Keep {files} as it is."));
}

}  // namespace
}  // namespace fixrunner::orchestrator
