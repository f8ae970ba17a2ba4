#include "orchestrator/engines/briefing.h"

#include <gmock/gmock.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "orchestrator/engines/suspects.h"

namespace fixrunner::orchestrator {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::StartsWith;
using testing::UnorderedElementsAre;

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

  // Each as its path and its first line.
  std::vector<std::string> Suspects() const {
    std::vector<std::string> places;
    for (const Place& place : FindSuspects(feedback_, context_).places) {
      places.push_back(absl::StrCat(place.path, ": ", place.text.substr(0, place.text.find('\n'))));
    }
    return places;
  }

  // Makes each name of `common` one that most files have.
  void Crowd(const std::string& extension, const std::string& common) {
    for (int i = 0; i < 30; ++i) Put(absl::StrCat("test/other", i, extension), common);
  }

  Tree source_;
  Feedback feedback_;
  EngineContext context_{.source = source_, .is_protected = [](absl::string_view path) {
                           return absl::StrContains(path, "test");
                         }};
};

TEST_F(BriefingTest, FollowsTheTracesOfEachLanguageToTheirFunctions) {
  Put("src/a.ts", "let x;\nexport function f() {\n  g();\n}\n");
  Put("pkg/b.py", "class B:\n    def g(self):\n        pass\n    def h(self):\n        1 / 0\n");
  Put("sub/c.go", "package c\nfunc (c *C) Run() {\n\tpanic(1)\n}\n");
  Put("src/d.rs", "use x;\npub(crate) fn d<T>() {\n    todo!()\n}\n");
  Put("a.ts", "1\n2\n3\n");
  Put("index.js", "1\n");
  feedback_.output =
      "at f (/workspace/repo/src/a.ts:3:3)\n"
      "at g (/workspace/repo/node_modules/x/index.js:1:1)\n"
      "File \"/workspace/repo/pkg/b.py\", line 5, in h\n"
      "    c.go:3: wrong\n"
      " --> src/d.rs:3:5\n"
      "src/a.ts(3,1): error TS2322\n";

  EXPECT_THAT(Suspects(), ElementsAre("src/a.ts: export function f() {",
                                      "pkg/b.py:     def h(self):", "sub/c.go: func (c *C) Run() {",
                                      "src/d.rs: pub(crate) fn d<T>() {"));
}

TEST_F(BriefingTest, GoesFromATestToTheCodeThatItImports) {
  Put("test/price.js", "const { total } = require('../lib/cart');\ncart.total();\n");
  Put("lib/cart/index.js", "// Cart.\n");
  Put("lib/price.js", "// Price.\n");
  Put("lib/unrelated.js", "// Other.\n");
  Put("docs/cart.md", "Cart.\n");
  Fail("totals", "1 !== 2", "test/price.js");

  EXPECT_THAT(Suspects(),
              UnorderedElementsAre(StartsWith("test/price.js"), "lib/price.js: // Price.",
                                   "lib/cart/index.js: // Cart."));
}

TEST_F(BriefingTest, ShowsTheFailingTestWhatItCallsAndWhatThatCallsAndNoMore) {
  const std::string filler = "// " + std::string(3000, '-') + "\n";
  Crowd(".js", "app.use(); app.listen();\n");
  Put("test/res.js", filler +
                         "it('passes', () => {\n  res.vary();\n});\n"
                         "it('escapes', () => {\n  app.use(() => res.location('a b'));\n});\n");
  Put("lib/app.js", filler + "app.use = function use() {\n  mount();\n};\n");
  Put("lib/response.js", filler +
                             "res.vary = function () {\n  other();\n};\n"
                             "res.location = function (url) {\n  return encodeUrl(url);\n};\n");
  Put("lib/utils.js", filler + "exports.encodeUrl = (url) => url;\n");
  Put("examples/demo.js", filler + "function location() {\n}\n");
  Fail("test/res.js > escapes", "'a b' !== 'a%20b'\n    at test/res.js:6:3", "test/res.js");
  feedback_.failures[0].set_status(v1::TestResult::STATUS_FAILED);
  feedback_.output = "warning at lib/app.js:2:1\n";

  EXPECT_THAT(Suspects(), ElementsAre("test/res.js: it('escapes', () => {",
                                      "lib/response.js: res.location = function (url) {",
                                      "lib/utils.js: exports.encodeUrl = (url) => url;"));
  const std::string task = DescribeTask(context_, feedback_, 60'000);
  EXPECT_THAT(task, HasSubstr("<file path=\"lib/response.js\" lines=\"5-7\">\nres.location ="));
  EXPECT_THAT(task, HasSubstr("Protected:\ntest/**\n"));
  EXPECT_THAT(task, Not(HasSubstr("warning")));
  EXPECT_LT(task.size(), 1500);
}

TEST_F(BriefingTest, RanksTheFilesThatAReportPointsTo) {
  Crowd(".py", "the value is wrong when it is empty\n");
  Put("src/shop/cart.py", "def total():\n    pass\n\ndef apply_coupon(code):\n    pass\n");
  Put("src/shop/tax.py", "def rate():\n    raise KeyError\n");
  Put("src/shop/value.py", "def wrong():\n    pass\n");
  Put("conf/rates.yaml", "a: 1\n");
  Put("test/test_cart.py", "apply_coupon('')\n");
  context_.request.set_instruction(
      "apply_coupon gives the wrong value when conf/rates.yaml is empty\r\n"
      "  File \"/home/me/lib/site-packages/shop/tax.py\", line 2, in rate\r\n");

  const Leads leads = FindSuspects(feedback_, context_);
  EXPECT_THAT(leads.files,
              IsSupersetOf({"src/shop/cart.py", "src/shop/tax.py", "conf/rates.yaml"}));
  EXPECT_THAT(leads.tests, Contains("test/test_cart.py"));
  EXPECT_THAT(Suspects(), IsSupersetOf({"src/shop/tax.py: def rate():",
                                        "src/shop/cart.py: def apply_coupon(code):"}));
  EXPECT_THAT(Suspects(), Not(Contains(HasSubstr("wrong"))));
}

TEST_F(BriefingTest, ShowsNoCodeOnAGuessAndNoEnvFileOnRequest) {
  Put("lib/a.js", "function make() {\n}\n");
  Put("lib/.env.local", "KEY=hush\n");
  context_.request.set_instruction("Please make it work; see lib/.env.local:1.");

  const std::string task = DescribeTask(context_, feedback_, 60'000);
  EXPECT_THAT(task, Not(HasSubstr("<file")));
  EXPECT_THAT(task, Not(HasSubstr("hush")));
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
  for (int i = 0; i < 4000; ++i) {
    const std::string path = absl::StrCat(i % 2 == 0 ? "src/" : "test/", i % 50, "/f", i, ".js");
    Put(path, std::string(i < 20 ? 100'000 : 1, 'x'));
    if (i < 3000) Fail(absl::StrCat("case ", i), path + ":1 " + std::string(2000, 'y'));
  }
  feedback_.output = std::string(400'000, 'z');
  constexpr size_t kWording = 700;

  for (const size_t budget : {1500, 6000, 60'000}) {
    const std::string task = DescribeTask(context_, feedback_, budget);
    EXPECT_LE(task.size(), std::min<size_t>(budget, 8000) + kWording);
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
