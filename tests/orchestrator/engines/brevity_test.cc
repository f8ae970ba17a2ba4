// What keeps a model's messages short, and its change small.

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/engines/definitions.h"
#include "orchestrator/engines/loose_files.h"
#include "orchestrator/engines/nearest_match.h"
#include "orchestrator/engines/path_lists.h"
#include "orchestrator/engines/test_output.h"

namespace fixrunner::orchestrator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// With a number in place of each `@`.
std::string Repeated(absl::string_view text, int count) {
  std::string all;
  for (int i = 1; i <= count; ++i) all += absl::StrReplaceAll(text, {{"@", absl::StrCat(i)}});
  return all;
}

TEST(DefinitionsTest, AreFoundInEachLanguageAndCallsAreNot) {
  EXPECT_THAT(DefinitionsIn("export default async function one(a) {\r\n"
                            "  if (a) {\n  call(a, function () {\n  return other(a);\n"
                            "const two = async (a) => a;\n"
                            "var dependency = require('x');\n"
                            "define(req, 'three', function () {\n"
                            "    public static List<String> four(int a,\n int b) throws E {\n"
                            "static char *five(void (*f)(int));\n"
                            "static char *five(int a)\n{\n"
                            "class Six(Base):\n    the function below is no definition\n"
                            "SEVEN: int = 7\n    local = 1\n"
                            "type Eight struct {\n\tif ok(a) {\n"),
              ElementsAre("one", "two", "three", "four", "five", "Six", "SEVEN", "Eight"));
}

TEST(TestOutputTest, KeepsTheFailureOfEachFrameworkAndDropsItsPasses) {
  const std::pair<const char*, const char*> runs[] = {
      {"\n  suite @\n    inner\n      \x1b[32m✔\x1b[0m passes\n",
       "  bad\n    1) fails\nprinted\n\n  1 failing\n\n  1) bad\n       fails:\n     Error: no"},
      {"# Subtest: t@\nok @ - t@\n  ---\n  duration_ms: 1\n  ...\n",
       "not ok 0 - fails\n  ---\n  error: no\n  ..."},
      {"# title @\nok @ is equal\n", "# fails\nnot ok 0 is equal"},
      {"=== RUN   Test@\n--- PASS: Test@ (0.00s)\n",
       "    a_test.go:9: no\n--- FAIL: TestB (0.00s)"},
      {"test a::t@ ... ok\n", "test a::b ... FAILED"},
      {"tests/test_@.py ..s.. [ 10%]\n", "tests/test_b.py .F. [ 90%]"},
      {"tests/a.py::test_@ PASSED [ 10%]\n", "E   assert 1 == 2"},
      {"[ RUN      ] A.T@\n[       OK ] A.T@ (0 ms)\n", "[  FAILED  ] A.B"}};
  for (const auto& [pass, failure] : runs) {
    EXPECT_EQ(CommandOutput(absl::StrCat(Repeated(pass, 300), failure, "\n"), 1000),
              absl::StrCat(failure, "\n[Left out: 300 lines of passing tests.]"));
  }
}

TEST(TestOutputTest, LeavesOtherOutputAsItIs) {
  const std::string text = "ok 1\n\n  at a (node_modules/a.js:1)\n  at b (node_modules/b.js:1)\n\n";
  EXPECT_EQ(CommandOutput(text, 1000), text);
  EXPECT_EQ(FailuresFirst(text, 1000), "ok 1\n\n  at a (node_modules/a.js:1)");
}

TEST(TestOutputTest, KeepsAFailureInTheMiddleOfALongLog) {
  const std::string noise = Repeated("log @\n", 2000);
  const std::string output = CommandOutput(noise + "--- FAIL: TestB\n  why\n" + noise, 1000);
  EXPECT_THAT(output, HasSubstr("--- FAIL: TestB\n  why\n"));
  EXPECT_LT(output.size(), 1200);
}

TEST(PathListsTest, GlobsCoverThePathsAndNoOthers) {
  EXPECT_EQ(
      ListedGlobs({"test/a.js", "test/b/c.js", "test/d.js", "a/x_test.go", "b/y_test.go",
                   "a/__mocks__/m.js", "b/__mocks__/n.js", "a/test_a.py", "b/test_b.py", "go.mod"},
                  {"a/x.go", "b/y.go", "c/test_allowed.py"}, 1000),
      "test/**\n**/*_test.go\n**/__mocks__/**\na/test_a.py\nb/test_b.py\ngo.mod\n");
}

TEST(PathListsTest, TheMapOpensOnlyTheWantedFolders) {
  EXPECT_EQ(MapOfFolders({".git-blame", "README", "docs/a", "docs/b", "src/main/java/A.java",
                          "src/main/java/b/B.java"},
                         {"src/main/java/A.java"}, 1000),
            "./: docs/ (2 files) src/main/java/ (2 files) README\n"
            "src/main/java/: b/ (1 file) A.java\n");
}

TEST(NearestMatchTest, FindsLinesThatDifferALittle) {
  const std::string text = Repeated("let value@ = compute(@);\n", 500) +
                           "if (total > limit) {\n\n\treturn discount(total);\n}\n";
  EXPECT_EQ(NearestMatch(text, "if (total >= limit) {\n    return discount(total)\n"),
            "if (total > limit) {\n\n\treturn discount(total);");
  EXPECT_EQ(NearestMatch(text, "compute( 250 )"), "let value250 = compute(250);");
  EXPECT_EQ(NearestMatch(text, "while (queue.length)"), "");
  EXPECT_EQ(NearestMatch("", " \n"), "");
}

TEST(LooseFilesTest, AreThoseThatNothingInUseNames) {
  const Tree source = {{"main.js", File("debug(1);\nlater(() => require('./lazy'));\n")},
                       {"db/0001_first.py", File("")},
                       {"a/a.go", File("package a\n")}};
  const Change change = {
      {"main.js", File("debug(1);\nrequire('./date-math'); load(`locales/${name}`);\n")},
      {"a/a.go", File("package a\nvar x = pageSize()\n")},
      {"a/size_windows.go", File("package a\nfunc pageSize() int { return 1 }\n")},
      {"date-math.js", File("require('./deep/index.js');\n")},
      {"date-math.d.ts", File("")},
      {"deep/index.js", File("")},
      {"lazy.js", File("")},
      {"locales/fr.json", File("")},
      {"db/0002_next.py", File("")},
      {"debug.js", File("")},
      {"repro.js", File("require('./main'); read('input.txt');\n")},
      {"input.txt", File("")}};

  EXPECT_THAT(LooseFiles(source, change), ElementsAre("debug.js", "input.txt", "repro.js"));
  EXPECT_THAT(LooseFiles(source, change, {"repro.js"}), ElementsAre("debug.js"));
}

TEST(LooseFilesTest, AreNotThoseThatMovedOrAreFoundByConvention) {
  const Tree source = {{"a.md", File("moved\n")}, {"old/b.md", File("edited\n")}};
  Change change = {{"a.md", std::nullopt}, {"old/b.md", std::nullopt}, {"c.md", File("moved\n")}};
  for (const char* path :
       {"new/b.md", "CHANGELOG.md", ".changeset/brave.md", "pkg/py.typed",
        "prisma/migrations/1_x/migration.sql", "src/main/java/Bean.java", "try.py"}) {
    change.emplace(path, File("new\n"));
  }
  EXPECT_THAT(LooseFiles(source, change), ElementsAre("try.py"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
