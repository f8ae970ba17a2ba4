#include "orchestrator/runs/issue/written_tests.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/match.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::HasSubstr;

constexpr char kBugReport[] = "`mean([])` crashes, and the average of nothing is 0.";
constexpr char kWishReport[] = "Please add `median(values)`, and support for a trimmed mean.";

const Tree& Calculator() {
  static const auto& tree = *new Tree{
      {"calc.py", File("def mean(xs):\n    return math.fsum(xs) / count  # TODO: meen\n")},
      {"calc.js", File("function mean(xs) {\n  return total / xs.size();\n}\n")},
      {"calc.go", File("package calc\n\nfunc Mean() {}\n")},
      {"src/lib.rs", File("pub fn mean() {}\n")}};
  return tree;
}

// One test, named `test_it` or `it`, in a new file of the language.
struct Written {
  Written(const std::string& ending, const std::string& text, const char* report = kBugReport)
      : path("tests/a." + ending),
        tested(WithChange(Calculator(), {{path, File(text + "\n")}})),
        tests(report, Calculator(), tested, [](absl::string_view) { return false; }) {}

  std::string SignIn(const std::string& message) const {
    v1::TestResult failure;
    failure.set_id(path + (absl::EndsWith(path, ".js") ? " > it" : "::test_it"));
    failure.set_file(path);
    failure.set_message(message);
    return tests.SignInFailure(failure);
  }

  std::string SignInFix(const std::string& file, const std::string& lines) const {
    const std::string text = std::string(tested.at(file).content()) + lines + "\n";
    return tests.SignInFix(WithChange(tested, {{file, File(text)}}));
  }

  const std::string path;
  const Tree tested;
  const WrittenTests tests;
};

Written Python(const std::string& body, const char* report = kBugReport) {
  return {"py", "import calc, math\n\ndef test_it():\n    " + body, report};
}

Written JavaScript(const std::string& body, const char* report = kBugReport) {
  return {"js", "const calc = require('../calc');\ntest('it', () => {\n  " + body + "\n});",
          report};
}

TEST(WrittenTestsTest, ANameThatTheTestGotWrongIsRefused) {
  EXPECT_THAT(Python("assert mean([]) == 0").SignIn("E   NameError: name 'mean' is not defined"),
              HasSubstr(R"("mean", which it neither defines nor imports)"));
  EXPECT_THAT(Python("calc.meen([])").SignIn("module 'calc' has no attribute 'meen'"),
              HasSubstr(R"("meen", which is not there)"));
  EXPECT_NE(Python("calc.average([])").SignIn("module 'calc' has no attribute 'average'"), "");
  EXPECT_NE(Python("calc.Sum().totl").SignIn("'Sum' object has no attribute 'totl'"), "");
  EXPECT_NE(Python("calc.mean([], empty=0)").SignIn("unexpected keyword argument 'empty'"), "");
  EXPECT_NE(Python("import calcs").SignIn("No module named 'calcs'"), "");
  EXPECT_NE(Python("from stats import mean").SignIn("cannot import name 'mean' from"), "");
  EXPECT_NE(Python("calc.mean(data)").SignIn("E   fixture 'data' not found"), "");
  EXPECT_NE(JavaScript("mean([]);").SignIn("mean is not defined"), "");
  EXPECT_NE(JavaScript("calc.meen([]);").SignIn("calc.meen is not a function"), "");
  EXPECT_NE(JavaScript("require('./calc');").SignIn("Cannot find module './calc'"), "");
  EXPECT_NE(Written("go", "Meen()").SignIn("./a_test.go:4:2: undefined: Meen"), "");
  EXPECT_NE(Written("go", "values.Sort()", kWishReport).SignIn("a.go:4:2: undefined: values"), "");
  EXPECT_NE(Written("rs", "meen();").SignIn("error[E0425]: cannot find function `meen` in"), "");
  EXPECT_NE(Written("java", "meen();").SignIn("  symbol:   method meen()"), "");
  EXPECT_NE(Written("cc", "meen();").SignIn("error: ‘meen’ was not declared in this scope"), "");
}

TEST(WrittenTestsTest, AnErrorOfTheProjectsOwnIsTheBug) {
  EXPECT_EQ(Python("calc.mean([])").SignIn("ZeroDivisionError: division by zero"), "");
  EXPECT_EQ(Python("calc.mean([])").SignIn("NameError: name 'count' is not defined"), "");
  EXPECT_EQ(Python("calc.mean([math.pi])").SignIn("NameError: name 'math' is not defined"), "");
  EXPECT_EQ(Python("calc.mean([])").SignIn("No module named 'numpy'"), "");
  EXPECT_EQ(Python("calc.mean([]).real").SignIn("'NoneType' object has no attribute 'real'"), "");
  EXPECT_EQ(JavaScript("calc.mean([]);").SignIn("xs.size is not a function"), "");
  EXPECT_EQ(JavaScript("const total = calc.mean([]);").SignIn("total is not defined"), "");
  EXPECT_EQ(JavaScript("calc.mean([]).toFixed();").SignIn("(...).toFixed is not a function"), "");
  EXPECT_EQ(JavaScript("const f = calc.mean([]); f();").SignIn("f is not a function"), "");
}

TEST(WrittenTestsTest, WhatTheReportAsksForMayBeMissing) {
  const auto accepts = [](const Written& written, const std::string& error) {
    return written.SignIn(error).empty() && written.tests.LacksWhatIsAskedFor(error);
  };
  EXPECT_TRUE(
      accepts(Python("calc.median([1])", kWishReport), "module 'calc' has no attribute 'median'"));
  EXPECT_TRUE(accepts(Python("from calc import trimmed_mean", kWishReport),
                      "cannot import name 'trimmed_mean'"));
  EXPECT_TRUE(
      accepts(JavaScript("calc.median([1]);", kWishReport), "calc.median is not a function"));
  EXPECT_TRUE(accepts({"go", "Median(nil)", kWishReport}, "./a_test.go:4:2: undefined: Median"));
  EXPECT_TRUE(accepts({"rs", "use calc::median;", kWishReport},
                      "error[E0432]: unresolved import `calc::median`"));
  EXPECT_FALSE(
      accepts(Python("calc.media([1])", kWishReport), "module 'calc' has no attribute 'media'"));
  EXPECT_FALSE(
      accepts(Python("median([1])", kWishReport), "NameError: name 'median' is not defined"));
}

TEST(WrittenTestsTest, AFailureThatNothingCouldPreventIsRefused) {
  EXPECT_THAT(Python("calc.mean([1])\n    assert False").SignIn(""), HasSubstr("whatever"));
  EXPECT_NE(Python("raise ValueError(calc.mean)").SignIn(""), "");
  EXPECT_NE(JavaScript("calc.mean([1]);\n  throw new Error('bug');").SignIn("bug"), "");
  EXPECT_NE(Written("js", "\ntest('it', () => { mean('return'); throw e; });").SignIn(""), "");
  EXPECT_THAT(JavaScript("expect(1).toBe(2);").SignIn(""), HasSubstr("runs none"));
  EXPECT_NE(Written("rs", "#[test]\nfn test_it() {\n    mean();\n    todo!();\n}").SignIn(""), "");
  EXPECT_NE(Written("go", "\nfunc test_it() {\n\tMean()\n\tt.Fatal(1)\n}").SignIn(""), "");
}

TEST(WrittenTestsTest, AFailureThatTheCodeDecidesIsAccepted) {
  EXPECT_EQ(Python("if calc.mean([]):\n        assert False").SignIn(""), "");
  EXPECT_EQ(JavaScript("if (calc.mean([]))\n    throw new Error('bug');").SignIn("bug"), "");
  EXPECT_EQ(JavaScript("try { calc.mean(); } catch { return; }\n  assert.fail();").SignIn(""), "");
  EXPECT_EQ(Written("go", "\nfunc test_it() {\n\tdefer f()\n\tMean()\n\tt.Fatal(1)\n}").SignIn(""),
            "");
}

TEST(WrittenTestsTest, ReadingTheSourcesTextIsRefused) {
  const auto reads = [](const Written& one) { return !one.tests.SignOfReadingSource().empty(); };
  EXPECT_TRUE(reads(Python("assert 'if' in open('calc.py').read()")));
  EXPECT_TRUE(reads(Python("assert 'if' in Path(calc.__file__).read_text()")));
  EXPECT_TRUE(reads(Python("assert 'if' in inspect.getsource(calc)")));
  EXPECT_TRUE(
      reads(JavaScript("const p = join(__dirname, '../calc.js');\n  ok(fs.readFileSync(p));")));
  EXPECT_TRUE(reads(JavaScript("assert.match(calc.mean.toString(), /if/);")));
  EXPECT_TRUE(reads({"rs", R"(assert!(include_str!("../src/lib.rs").contains("if"));)"}));
  EXPECT_FALSE(reads(Python("calc.mean(open('numbers.txt'))")));
  EXPECT_FALSE(reads(Python("assert (tmp_path / 'calc.py').read_text()")));
  EXPECT_FALSE(reads(JavaScript("equal(calc.mean([]).toString(), '0');")));
  EXPECT_FALSE(
      reads(JavaScript("const out = run('calc.js');\n  equal(out, readFileSync('a.txt'));")));
}

TEST(WrittenTestsTest, AFixMayNotMerelyDefineWhatTheTestsLookFor) {
  EXPECT_THAT(Python("assert hasattr(calc, 'FIXED')").SignInFix("calc.py", "FIXED = True"),
              HasSubstr("merely defines"));
  EXPECT_NE(JavaScript("assert(calc.done);").SignInFix("calc.js", "exports.done = true;"), "");
  EXPECT_THAT(JavaScript("ok(typeof mean);").SignInFix("calc.js", "globalThis.mean = mean;"),
              HasSubstr("a global"));
  EXPECT_NE(Python("try: helper()\n    except: x").SignInFix("calc.py", "builtins.helper = id"),
            "");

  EXPECT_EQ(Python("calc.median([])", kWishReport).SignInFix("calc.py", "def median(xs): pass"),
            "");
  EXPECT_EQ(Python("limit = calc.mean([])").SignInFix("calc.py", "limit = 0"), "");
  EXPECT_EQ(
      JavaScript("throws(calc.mean, calc.Empty);")
          .SignInFix("calc.js", "class Empty {}\nfunction check() {\n  throw new Empty();\n}"),
      "");
}

}  // namespace
}  // namespace fixrunner::orchestrator
