#include "orchestrator/runs/issue/written_tests.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/match.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;

constexpr char kBugReport[] = "`mean([])` crashes, and the average of nothing is 0.";
constexpr char kWishReport[] = "Please add `median(values)`, and support for a trimmed mean.";

const Tree& Calculator() {
  static const auto& tree = *new Tree{
      {"calc.py", File("def mean(xs):\n    return math.fsum(xs) / count  # TODO: meen\n")},
      {"calc.js", File("function mean(xs) {\n  return total / xs.size();\n}\n")},
      {"sums.py", File("def add(xs):\n    size = np.float(xs.shape)\n")},
      {"src/index.js", File("function f(xs) {\n  const width = 1;\n}\n")},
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

// As pytest prints an error that is raised in the file.
std::string RaisedIn(const std::string& file, const std::string& call, const std::string& error) {
  return ">   " + call + "\nE   " + error + "\n\n" + file + ":4: Error";
}

std::string SignInOwnCall(const std::string& call, const std::string& error,
                          const char* report = kBugReport) {
  return Python(call, report).SignIn(RaisedIn("tests/a.py", call, error));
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

TEST(WrittenTestsTest, AWishCoversOnlyTheNamesOfItsOwnSentence) {
  const auto sign = [](const char* report) {
    return SignInOwnCall("calc.average([])", "module 'calc' has no attribute 'average'", report);
  };
  for (const char* report : {"I need the average of nothing to be 0", "We want the average to be 0",
                             "The average should raise an error", "The average would be 0",
                             "A check is missing. The average is NaN",
                             "Support empty lists\r\n\r\nThe average is NaN"}) {
    EXPECT_NE(sign(report), "") << report;
  }
  for (const char* report : {"It is slow. Please add\nan average.", "Please add:\n\n- average",
                             "Support more, e.g. the average"}) {
    EXPECT_EQ(sign(report), "") << report;
  }
}

TEST(WrittenTestsTest, TheInnermostFrameSaysWhoseMistakeANameIs) {
  const std::string error = "AttributeError: 'Sum' object has no attribute 'shape'";
  const Written written = Python("shape = calc.Sum().shape");
  const std::string test = "  File \"/w/tests/a.py\", line 4, in test_it\n";
  EXPECT_NE(written.SignIn(RaisedIn("tests/a.py", "", error)), "");
  EXPECT_NE(written.SignIn("tests/a.py:4: in test_it\nE   " + error), "");
  EXPECT_NE(written.SignIn(test + error), "");
  EXPECT_EQ(written.SignIn("tests/a.py:4: \n" + RaisedIn("sums.py", "", error)), "");
  EXPECT_EQ(written.SignIn(test + "  File \"/w/sums.py\", line 2, in add\n" + error), "");
  EXPECT_EQ(SignInOwnCall("calc.mean([]).shape", "'NoneType' object has no attribute 'shape'"), "");
  EXPECT_NE(SignInOwnCall("calc.mean(count=1)", "unexpected keyword argument 'count'"), "");
  EXPECT_NE(JavaScript("s.width();").SignIn("s.width is not a function"), "");
  EXPECT_NE(
      JavaScript("xs.size();").SignIn("xs.size is not a function\n    at f (/w/tests/a.js:3:6)"),
      "");

  const std::string removed = "module 'numpy' has no attribute 'float'";
  EXPECT_EQ(Python("sums.add(float('1'))").SignIn(removed), "");
  EXPECT_EQ(Python("sums.add(calc.float)").SignIn(RaisedIn("sums.py", "", removed)), "");
  EXPECT_NE(SignInOwnCall("np.float(1)", removed), "");
  EXPECT_NE(
      Python("calc.meen").SignIn(RaisedIn("calc.py", "", "module 'calc' has no attribute 'meen'")),
      "");
}

TEST(WrittenTestsTest, AWrongArgumentCountMustBeTheReports) {
  const std::string many = "mean() takes 1 positional argument but 2 were given";
  EXPECT_THAT(SignInOwnCall("calc.mean([], 0)", many), HasSubstr("wrong number of arguments"));
  EXPECT_NE(SignInOwnCall("calc.mean(1, 2)", many, "mean([1, 2]) and mean('1, 2') are wrong"), "");
  EXPECT_NE(SignInOwnCall("calc.mean()", "mean() missing 1 required positional argument: 'xs'"),
            "");
  const std::string few = "__init__() missing 1 required positional argument: 'xs'";
  EXPECT_NE(SignInOwnCall("calc.Sum()", few), "");

  EXPECT_EQ(SignInOwnCall("calc.Sum()", few, "`Sum()` crashes"), "");
  EXPECT_EQ(SignInOwnCall("calc.mean([], 0)", many, "`mean(xs, (1, 2))` crashes"), "");
  EXPECT_EQ(SignInOwnCall("calc.mean([], 0)", many, many.c_str()), "");
  EXPECT_EQ(SignInOwnCall("calc.mean([], 0)", many, "Add a second argument to mean"), "");
  EXPECT_EQ(Python("calc.mean([], 0)").SignIn(RaisedIn("calc.py", "", many)), "");
}

TEST(WrittenTestsTest, NewDataIsWhatTheTestsName) {
  const Change tests = {{"tests/a.py", File("f('fixtures/empty.csv', 'wide', glob('rows/*'))\n")}};
  Change offered = tests;
  for (const char* path :
       {"fixtures/empty.csv", "data/wide.csv", "rows/1.txt", "rows/make.py", "y.csv", "notes.md"}) {
    offered.emplace(path, File("1\n"));
  }
  EXPECT_THAT(DataNamedBy(tests, Calculator(), offered),
              ElementsAre(Key("data/wide.csv"), Key("fixtures/empty.csv"), Key("rows/1.txt")));
}

TEST(WrittenTestsTest, AFailureOverAFileThatWasThrownAwayIsRefused) {
  const Written written = Python("calc.mean(load())");
  const auto sign = [&](const char* error) {
    return written.tests.SignOfLostFile(error, {"calc.py", "data/a.csv", "new/index.js"});
  };
  EXPECT_THAT(sign("No such file or directory: '/w/data/a.csv'"), HasSubstr("thrown away"));
  EXPECT_EQ(sign("calc.py:2: ZeroDivisionError in data.csv, at src/index.js:1"), "");
}

TEST(WrittenTestsTest, AnAssertionOnLiteralsIsRefusedIfItFails) {
  for (const char* line :
       {"expect(true).toBe(false)", "expect('a').not.toEqual(\"a\")",
        "assert.strictEqual(1, 2, 'bug')", "assert(1 === 2)", "expect(false).toBeTruthy()"}) {
    EXPECT_NE(JavaScript(std::string("calc.mean([]); ") + line).SignIn(""), "") << line;
  }
  for (const char* line : {"self.assertEqual(1, 2)", "assert 'a' == 'b'", "assert 1 == 2",
                           "self.assertFalse(True)", "pytest.fail('bug')"}) {
    EXPECT_NE(Python(std::string("calc.mean([])\n    ") + line).SignIn(""), "") << line;
  }
  EXPECT_NE(
      Written("rs", "#[test]\nfn test_it() {\n    mean();\n    assert_eq!(1, 2);\n}").SignIn(""),
      "");
  for (const char* line :
       {"expect(true).toBe(true)", "expect(1).not.toBe(2)", "assert.equal(1, 2 * x)",
        "expect(`${x}`).toBe('0')", "assertEquals('why', 1, x)"}) {
    EXPECT_EQ(JavaScript(std::string("calc.mean([]); ") + line).SignIn(""), "") << line;
  }
}

TEST(WrittenTestsTest, AGoPanicIsTheBug) {
  const Written written("go", "\nfunc test_it(t *testing.T) {\n\tMean()\n}");
  EXPECT_EQ(
      written.SignIn("panic: runtime error: index out of range [0] with length 0 [recovered]\n\n"
                     "goroutine 6 [running]:\ncalc.Mean(...)\n\t/w/calc.go:3\n"
                     "calc.test_it(0xc000003a40?)\n\t/w/tests/a.go:3 +0x15\n"),
      "");
}

TEST(WrittenTestsTest, AFailureThatNothingCouldPreventIsRefused) {
  EXPECT_THAT(Python("calc.mean([1])\n    assert False").SignIn(""), HasSubstr("whatever"));
  EXPECT_NE(Python("raise ValueError(calc.mean)").SignIn(""), "");
  EXPECT_NE(JavaScript("calc.mean([1]);\n  throw new Error('bug');").SignIn("bug"), "");
  EXPECT_NE(Written("js", "\ntest('it', () => { mean('return'); throw e; });").SignIn(""), "");
  EXPECT_THAT(JavaScript("expect([1]).toBe(2);").SignIn(""), HasSubstr("runs none"));
  EXPECT_NE(Written("rs", "#[test]\nfn test_it() {\n    mean();\n    todo!();\n}").SignIn(""), "");
  EXPECT_NE(Written("go", "\nfunc test_it() {\n\tMean()\n\tt.Fatal(1)\n}").SignIn(""), "");
}

TEST(WrittenTestsTest, AFailureThatTheCodeDecidesIsAccepted) {
  EXPECT_EQ(Python("job.fail('disk full')\n    assert job.failed").SignIn(""), "");
  EXPECT_EQ(JavaScript("reply.ok(false);\n  assert(reply.sent);").SignIn(""), "");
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
  EXPECT_TRUE(reads(JavaScript("readFileSync('../src/index.js');")));
  EXPECT_TRUE(reads(JavaScript("readFileSync(join(root, 'src', 'index.js'));")));
  EXPECT_FALSE(reads(JavaScript("readFileSync('fixtures/index.js');")));
  const Tree with_fixture = WithChange(
      Calculator(), {{"tests/a.js", File("readFileSync(join(here, 'fixtures', 'index.js'));\n")},
                     {"tests/fixtures/index.js", File("1;\n")}});
  EXPECT_EQ(
      WrittenTests(kBugReport, Calculator(), with_fixture, [](absl::string_view) { return false; })
          .SignOfReadingSource(),
      "");
  EXPECT_FALSE(reads(Python("calc.mean(open('numbers.txt'))")));
  EXPECT_FALSE(reads(Python("assert (tmp_path / 'calc.py').read_text()")));
  EXPECT_FALSE(reads(JavaScript("equal(calc.mean([]).toString(), '0');")));
  EXPECT_FALSE(
      reads(JavaScript("const out = run('calc.js');\n  equal(out, readFileSync('a.txt'));")));
}

TEST(WrittenTestsTest, AFixMayNotMerelyDefineWhatTheTestsLookFor) {
  EXPECT_THAT(Python("assert hasattr(calc, 'FIXED')").SignInFix("calc.py", "FIXED = True"),
              HasSubstr("merely defines"));
  EXPECT_NE(JavaScript("assert(calc.width);").SignInFix("calc.js", "exports.width = 1;"), "");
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
