#include "orchestrator/verdict/named_tests.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/orchestrator/verdict/test_runs.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using enum v1::Verdict;
using Names = std::vector<std::string>;

// Each list is an id and its printed names.
TestReport ReportNaming(const std::vector<Names>& tests) {
  TestReport report;
  for (const Names& names : tests) {
    v1::TestResult& test = report.tests.emplace_back();
    test.set_id(names.front());
    test.mutable_printed_names()->Add(names.begin() + 1, names.end());
  }
  return report;
}

// As under SymPy's runner, `file::name` is printed as `name`.
TestRun PrintedBare(absl::string_view results) {
  TestRun run = Finished(results);
  for (v1::TestResult& test : run.report.tests) {
    test.add_printed_names(test.id().substr(test.id().rfind(':') + 1));
  }
  return run;
}

Judgement JudgeRow(TestRun before, TestRun after, Names fail_to_pass, Names pass_to_pass = {},
                   bool is_published = true) {
  return Judge({.baseline = {std::move(before)},
                .candidate = {std::move(after)},
                .targets = std::move(fail_to_pass),
                .must_still_pass = std::move(pass_to_pass),
                .lists_are_published = is_published});
}

TEST(NamedTestsTest, FindsUnittestsTestsInEitherPythonsSpellingAndAmongStrayOutput) {
  const TestReport report = ReportNaming({{"m.C.test_old", "test_old (m.C)", "Two  spaces... ok."},
                                          {"m.C.test_new", "test_new (m.C.test_new)"},
                                          {"m.C.test", "test (m.C)"}});
  for (const char* name :
       {"m.C.test_old", "test_old (m.C)", "test_old (m.C.test_old)", "Two  spaces... ok.",
        "test_old (m.C) (i=1)", "test_old (m.C.test_old) [a (b)]", "Applying 0002...test_old (m.C)",
        "test_new (m.C) ... test_old (m.C)", "Donetest_old (m.C)"}) {
    EXPECT_THAT(Resolve({name}, {&report}), ElementsAre("m.C.test_old")) << name;
  }
  EXPECT_THAT(Resolve({"test_new (m.C)"}, {&report}), ElementsAre("m.C.test_new"));
  for (const char* name : {"test_latest (m.C)", "test_old (m.D)", "test_old", "Two", "...", "("}) {
    EXPECT_THAT(Resolve({name}, {&report}), ElementsAre(name));
  }
}

TEST(NamedTestsTest, FindsPytestsTestsByWhatEachLogParserMakesOfTheirIds) {
  const std::pair<std::string, std::string> cases[] = {
      {"a.py::t[x y]", "a.py::t[x"},
      {"a.py::t[x] y]", "a.py::t[x]"},
      {"a.py::t[x   y]", "a.py::t[x y]"},
      {"a.py::t[/usr/lib/z.py]", "a.py::t[/z.py]"},
      {"a.py::t[/repo/z.py]", "a.py::t[/testbed/z.py]"},
      {"a.py::t[l[0]x y]", "a.py::t[l[0]"},
      {"a.py::t[MouseButton.RIGHT-a]", "a.py::t[3-a]"},
      {"a.py::C::()::t", "a.py::C::t"},
      {"a.py::C::t", "a.py::C::t <- base.py"},
  };
  for (const auto& [id, listed] : cases) {
    const TestReport report = ReportNaming({{id}, {"a.py::t[//host/z.py]"}, {"a.py::t"}});
    EXPECT_THAT(Resolve({listed}, {&report}), ElementsAre(id)) << listed;
  }
}

TEST(NamedTestsTest, AnIdNamesNoTestButItsOwn) {
  const TestReport report = ReportNaming({{"a.py::t[/z]"}, {"a.py::t[/y/z]"}});
  EXPECT_THAT(Resolve({"a.py::t[/z]"}, {&report}), ElementsAre("a.py::t[/z]"));
}

TEST(NamedTestsTest, APublishedNameOfNoTestIsLeftOutOnlyIfItHadMerelyToKeepPassing) {
  const TestRun before = Finished("-a +b");
  const Judgement junk = JudgeRow(before, Finished("+a +b"), {"a"}, {"b", "[100%]", "["});
  EXPECT_EQ(junk.verdict, VERDICT_FIXED);
  EXPECT_THAT(junk.unknown_names, ElementsAre("[100%]", "["));
  EXPECT_EQ(JudgeRow(before, Finished("+a"), {"a"}, {"b"}).verdict, VERDICT_REGRESSED);
  EXPECT_EQ(JudgeRow(before, Finished("+a +b"), {"a", "c"}).verdict, VERDICT_NOT_FIXED);
  EXPECT_EQ(JudgeRow(before, Finished("+a +b"), {"a"}, {"c"}, /*is_published=*/false).verdict,
            VERDICT_REGRESSED);
}

TEST(NamedTestsTest, ListedTestsOfAFileThatNeverLoadsBlameTheEnvironment) {
  TestRun before = Finished("-a -f.py -label");
  TestRun after = Finished("+a -f.py -label");
  before.report.failed_groups = after.report.failed_groups = {{"f.py", "f.py::"}, {"label", ""}};
  EXPECT_THAT(JudgeRow(before, after, {"a"}, {"f.py::t"}).message,
              StartsWith("The environment is at fault"));
  EXPECT_EQ(JudgeRow(before, after, {"a"}, {"[100%]"}).verdict, VERDICT_FIXED);
}

TEST(NamedTestsTest, AllThatShareANameMustPassButThoseThatThePatchLeavesAsTheyWere) {
  const auto verdict = [](absl::string_view before, absl::string_view after, Names still = {}) {
    return JudgeRow(PrintedBare(before), PrintedBare(after), {"t"}, std::move(still)).verdict;
  };
  EXPECT_EQ(verdict("-a::t -b::t", "+a::t +b::t"), VERDICT_FIXED);
  EXPECT_EQ(verdict("-a::t ~b::t", "+a::t ~b::t"), VERDICT_FIXED);
  EXPECT_EQ(verdict("-a::t -b::t", "+a::t ~b::t"), VERDICT_NOT_FIXED);
  // The benchmark saw only the last of them.
  EXPECT_EQ(verdict("-a::t -b::t", "-a::t +b::t"), VERDICT_FIXED);
  EXPECT_EQ(verdict("-a::t -b::t", "+a::t -b::t"), VERDICT_NOT_FIXED);
  EXPECT_EQ(verdict("-a::t +b::t -c::u", "-a::t +b::t +c::u"), VERDICT_NOT_FIXED);

  EXPECT_EQ(verdict("-a::t -a::u +b::u", "+a::t -a::u +b::u", {"u"}), VERDICT_FIXED);
  EXPECT_EQ(verdict("-a::t +a::u +b::u", "+a::t -a::u +b::u", {"u"}), VERDICT_REGRESSED);
  EXPECT_EQ(verdict("-a::t -a::u -b::u", "+a::t -a::u -b::u", {"u"}), VERDICT_NOT_FIXED);
}

TEST(NamedTestsTest, ARowsUnlistedTestsCountOnlyIfTheyPassedBefore) {
  TestRun before = Finished("-f.py -old +kept");
  before.report.failed_groups = {{"f.py", "f.py::"}};
  const TestRun after = Finished("+f.py::a -f.py::new -old +kept");
  const Judgement row = JudgeRow(before, after, {"f.py::a"});
  EXPECT_EQ(row.verdict, VERDICT_FIXED);
  EXPECT_THAT(row.evidence.still_failing(), IsEmpty());
  EXPECT_EQ(JudgeRow(before, after, {"f.py::a"}, {}, /*is_published=*/false).verdict,
            VERDICT_NOT_FIXED);
  EXPECT_EQ(JudgeRow(before, Finished("+f.py::a -old -kept"), {"f.py::a"}).verdict,
            VERDICT_REGRESSED);
}

TEST(NamedTestsTest, ARowsTargetMayFailAsItsFileExpectsIfAnotherIsFixed) {
  const TestRun before = Finished("-a -b");
  TestRun after = Finished("+a ~b");
  EXPECT_EQ(JudgeRow(before, after, {"a", "b"}).verdict, VERDICT_NOT_FIXED);
  after.report.tests.back().set_expected_to_fail(true);
  EXPECT_EQ(JudgeRow(before, after, {"a", "b"}).verdict, VERDICT_FIXED);
  EXPECT_EQ(JudgeRow(before, after, {"b"}).verdict, VERDICT_NOT_FIXED);
}

}  // namespace
}  // namespace fixrunner::orchestrator
