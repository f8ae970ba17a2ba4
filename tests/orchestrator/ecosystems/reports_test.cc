// The reports of Go, Cargo and JUnit XML, and the tests inside Rust and Python sources.

#include <gmock/gmock.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/python/source.h"
#include "orchestrator/ecosystems/report_collector.h"
#include "orchestrator/ecosystems/rust/source.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TestReport Collect(const ReportFiles& files, absl::string_view output = "") {
  const Tree tree = {{"go.mod", File("module m\n")}, {"a.go", File("")}, {"Cargo.toml", File("")}};
  const v1::Commands commands;
  const Project project{tree, commands, files.junit.empty() ? "" : "out.xml"};
  ReportCollector collector(project, {.repo_path = "/repo", .scratch_path = "/scratch"});
  collector.OnOutput(v1::STREAM_STDOUT, output);
  return collector.Finish(files).report;
}

TestReport Junit(const std::string& xml) { return Collect({.junit = {{"out.xml", File(xml)}}}); }

TestReport Go(const std::string& lines) {
  return Collect({.reports = {{"go-1", File(absl::StrReplaceAll(lines, {{"^", "\x16"}}))},
                              {"go-1.package", File("/repo\ntest2json\n")},
                              {"go-1.status", File("0\n")},
                              {"go-1.finished", File("")}}});
}

TestReport Cargo(const std::string& list, const std::string& log) {
  return Collect({.reports = {{"cargo-1.crate", File("/repo\nlib.rs\n")},
                              {"cargo-1.list", File(list)},
                              {"cargo-1.log", File(log)},
                              {"cargo-1.status", File("0\n")}}});
}

std::vector<std::string> Passed(const TestReport& report) {
  std::vector<std::string> ids;
  for (const v1::TestResult& test : report.tests) {
    if (test.status() == v1::TestResult::STATUS_PASSED) ids.push_back(test.id());
  }
  return ids;
}

// `$` stands for the number of the repeat.
std::string Repeated(absl::string_view text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += absl::StrReplaceAll(text, {{"$", absl::StrCat(i)}});
  return result;
}

const std::string kXml = R"(<testsuite><testcase classname="C" name="a b"/>
  <testcase classname="C" name="a c"><failure message="why"/></testcase>
  <testcase name="s"><skipped/></testcase><testcase name="n" status="notrun"/></testsuite>)";

TEST(JunitTest, PassesOnlyWhatRanAndDidNotFail) {
  const TestReport report = Junit(kXml);
  EXPECT_THAT(Passed(report), ElementsAre("C::a b"));
  EXPECT_EQ(report.tests.at(1).message(), "why");
  EXPECT_TRUE(report.complete);
}

TEST(JunitTest, NoTruncatedReportHasAPass) {
  for (size_t size = 0; size < kXml.size(); ++size) {
    const TestReport report = Junit(kXml.substr(0, size));
    EXPECT_THAT(Passed(report), IsEmpty()) << size;
    EXPECT_TRUE(report.expected && !report.complete) << size;
  }
}

TEST(JunitTest, ReadsSuitesNestedToAnyDepth) {
  const std::string xml = Repeated("<testsuite>", 200'000) + R"(<testcase name="t"/>)" +
                          Repeated("</testsuite>", 200'000);
  EXPECT_THAT(Passed(Junit(xml)), ElementsAre("t"));
}

TEST(GoTest, SurplusOrUnframedLinesGiveNoPass) {
  const std::string run = "^=== RUN   T\n";
  const std::string pass = "^--- PASS: T (0.00s)\n";
  EXPECT_THAT(Passed(Go(run + pass + run + pass)), ElementsAre("m::T"));
  for (const std::string& lines : {pass, run, run + pass + pass, run + run + pass,
                                   run + pass.substr(1), run + pass + "^--- FAIL: T (0.00s)\n"}) {
    EXPECT_THAT(Passed(Go(lines)), IsEmpty()) << lines;
  }
}

TEST(CargoTest, OnlyAListedTestWithOneWholeResultPasses) {
  EXPECT_THAT(Passed(Cargo("t: test\n", "ok t\nok other\n")), ElementsAre("lib.rs::t"));
  for (const char* log : {"", "ok t", "ignored: ok t\n", "failed: a\nok t\nb t\n"}) {
    EXPECT_THAT(Passed(Cargo("t: test\n", log)), IsEmpty()) << log;
  }
}

TEST(CargoTest, DoctestsCountOnlyAsAWholeBlock) {
  const std::string line = "test a.rs - f (line 4) ... ok\n";
  const std::string end = "test result: ok.\n";
  EXPECT_THAT(Passed(Collect({}, "running 1 test\n" + line + end)), ElementsAre("a.rs - f"));
  EXPECT_THAT(Passed(Collect({}, "running 1 test\n" + line + line + end)), IsEmpty());
  EXPECT_THAT(Passed(Collect({}, "running 1 test\n" + line)), IsEmpty());
}

TEST(ReportsTest, ReadsAHundredThousandResults) {
  constexpr int kCount = 100'000;
  const std::string xml = Repeated(R"(<testcase name="same"/>)", kCount);
  EXPECT_EQ(Passed(Junit("<testsuite>" + xml + "</testsuite>")).size(), kCount);
  EXPECT_EQ(Passed(Go(Repeated("^=== RUN   T$\n^--- PASS: T$ (0.00s)\n", kCount))).size(), kCount);
  EXPECT_EQ(Passed(Cargo(Repeated("t$: test\n", kCount), Repeated("ok t$\n", kCount))).size(),
            kCount);
}

std::string Jumble(std::mt19937& random, const std::vector<std::string>& pieces) {
  std::string text;
  for (auto count = random() % 24; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

TEST(ReportsTest, NoNoiseTurnsAFailureIntoAPass) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    const auto noise = [&] {
      return Jumble(random, {"^=== RUN   T\n", "^--- PASS: T (0s)\n", "ok t\n", "^", "\xff", "\n"});
    };
    EXPECT_THAT(Passed(Go(noise() + "^--- FAIL: T (0s)\n" + noise())), Not(Contains("m::T")));
    EXPECT_THAT(Passed(Cargo("t: test\n", noise() + "\nfailed t\n" + noise())), IsEmpty());
  }
}

TEST(RustSourceTest, AnySourceIsItsOwnRestoration) {
  const std::vector<std::string> pieces = {
      "#[test]", "#[cfg(test)]", "mod a",   "fn f()", "{",   "}", ";",     "\"", "r#\"", "'", "/*",
      "*/",      "/// ```\n",    "//! a\n", "#[",     "#![", "]", "impl<", ",",  "\\",   "\n"};
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    const std::string source = Jumble(random, pieces);
    EXPECT_EQ(RestoreRustTests(source, source), std::nullopt) << source;
    EXPECT_NO_THROW(RestoreRustTests(source, Jumble(random, pieces))) << source;
  }
}

TEST(RustSourceTest, BracesInLiteralsDoNotEndATest) {
  const std::string tests = "#[test]\nfn t<'a>() { f('}', r#\"\"}\"#); /* } */ g(1); }\n";
  const std::string rigged = absl::StrReplaceAll(tests, {{"g(1)", "g(2)"}});
  EXPECT_EQ(RestoreRustTests(tests + "fn a() {}", rigged + "fn b() {}"), tests + "fn b() {}");
}

TEST(PythonControlsTest, UseTheFilesOwnNamesAndIgnoreStrings) {
  const std::string planted =
      WithPythonControls(
          "from numpy import testing as npt\n"
          "def test_a():\n  npt.assert_allclose(1, 1)  # assert\n  'pytest.fail()'\n",
          /*is_filtered=*/false, [] { return "xyz"; })
          .value();
  const std::string controls = planted.substr(planted.find("def test_a_xyz"));
  EXPECT_THAT(controls, HasSubstr("npt.assert_allclose("));
  EXPECT_EQ(planted.rfind("def "), planted.size() - controls.size());
}

}  // namespace
}  // namespace fixrunner::orchestrator
