#include "orchestrator/runs/hunks/source_hunks.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;

struct OneFileEdit {
  OneFileEdit(const std::string& path, const std::string& old_text, const std::string& new_text)
      : before{{path, File(old_text)}},
        after{{path, File(new_text)}},
        hunks(HunksBetween(before, after)) {}

  // Such as "3+2" for two lines from the third on.
  std::vector<std::string> Places() const {
    std::vector<std::string> places;
    for (const SourceHunk& hunk : hunks) {
      places.push_back(absl::StrCat(hunk.Message().line(), "+", hunk.Message().lines()));
    }
    return places;
  }

  Tree before;
  Tree after;
  std::vector<SourceHunk> hunks;
};

bool ChangesCode(const std::string& path, const std::string& before, const std::string& after) {
  return std::ranges::any_of(OneFileEdit(path, before, after).hunks, &SourceHunk::changes_code);
}

TEST(SourceHunksTest, KeepsNearbyEditsApartAndUndoesEachAlone) {
  const OneFileEdit edit("a.js", "let a = 1;\n\nlet b = 2;\nkeep();\ngone();\nend()",
                         "let a = 3;\nmore();\n\nlet b = 4;\nkeep();\nend()");

  ASSERT_THAT(edit.Places(), ElementsAre("1+2", "4+1", "5+0"));
  EXPECT_EQ(Undoing({&edit.hunks[1]}).at("a.js")->content(),
            "let a = 3;\nmore();\n\nlet b = 2;\nkeep();\nend()");
  EXPECT_EQ(WithChange(edit.after, Undoing({&edit.hunks[0], &edit.hunks[1], &edit.hunks[2]})),
            edit.before);
}

TEST(SourceHunksTest, JoinsEditsThatMeanNothingApart) {
  const OneFileEdit commented("a.c", "a();\nb();\nc();\n", "a();\n/*\nb();\n*/\nc();\n");
  EXPECT_THAT(commented.Places(), ElementsAre("2+3"));
  EXPECT_TRUE(commented.hunks[0].changes_code);
  EXPECT_THAT(OneFileEdit("a.c", "a();\n\nb();\n", "if (x) {\n\nc(); }\n").Places(),
              ElementsAre("1+3"));
}

TEST(SourceHunksTest, TakesANewOrDeletedFileAsOneHunk) {
  const Tree before = {{"old.sh", File("a\n\nb\n", v1::FILE_KIND_EXECUTABLE)}};
  const Tree after = {{"new.py", File("a = 1\n\nb = 2\n")}};
  const std::vector<SourceHunk> hunks = HunksBetween(before, after);

  ASSERT_EQ(hunks.size(), 2);
  EXPECT_EQ(WithChange(after, Undoing({&hunks[0], &hunks[1]})), before);
}

TEST(SourceHunksTest, PassesOverWhatIsNotCode) {
  const std::array<std::string, 3> edits[] = {
      {"a.py", "def f():\n    return 1\n", "def f():\n    '''A\n\n  b.'''\n\n    return 1  # c\n"},
      {"a.py", "x = f(1, 2)\r\n", "x = f(\r\n    1,  # one\r\n    2\r\n)\r\n"},
      {"a.ts", "f('a');\n", "/** It's\n * so. */\nf('a'); // b\n"},
      {"a.go", "var a = `x`\n", "// It's a.\nvar a   = `x`\n"},
      {"a.rs", "fn f<'a>() {}\n", "/// Doc.\n/* a /* b */ c */\nfn f<'a>() {}\n"},
      {"A.java", "int a = b / c / d;\n", "  int a = b / c / d; /* \"x\" */\n"},
      {"a.sh", "echo a\n", "# Says a.\necho a\n"},
      {"README.md", "a\n", "b\n"},
      {"a.d.ts", "type A = 1;\n", "type A = 2;\n"},
      {"a.png", std::string("\0a", 2), std::string("\0b", 2)}};
  for (const auto& [path, before, after] : edits) {
    EXPECT_FALSE(ChangesCode(path, before, after)) << after;
  }
}

TEST(SourceHunksTest, TakesStringsIndentationAndDirectivesAsCode) {
  const std::array<std::string, 3> edits[] = {
      {"a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n"},
      {"a.py", "x = '''\n# a\n'''\n", "x = '''\n\n# a\n'''\n"},
      {"a.py", "f(\n    'a'\n)\n", "f(\n    'b'\n)\n"},
      {"a.js", "f('// a');\n", "f('//  a');\n"},
      {"a.js", "x = `\n// a\n`;\n", "x = `\n// b\n`;\n"},
      {"a.js", "x = /a/;\n", "x = / a/;\n"},
      {"a.js", "x = /a/;\n", "x = /b/;\n"},
      {"a.go", "var a = `\n// a\n`\n", "var a = `\n// b\n`\n"},
      {"a.go", "//go:build linux\n", "//go:build unix\n"},
      {"a.cc", "auto a = R\"(\n// a\n)\";\n", "auto a = R\"(\n// b\n)\";\n"},
      {"a.c", "a = b - -c;\n", "a = b--c;\n"},
      {"a.rs", "let a = 'a';\n", "let a = 'b';\n"},
      {"a.sh", "ls -l\n", "ls-l\n"},
      {"tool", "#!/bin/sh\necho a\n", "#!/bin/sh\necho b\n"}};
  for (const auto& [path, before, after] : edits) {
    EXPECT_TRUE(ChangesCode(path, before, after)) << after;
  }
}

TEST(SourceHunksTest, SpreadsALimitOverTheFiles) {
  const Tree before = {{"a.py", File("a = 1\nx\nb = 1\ny\nc = 1\n")}};
  const Tree after = {{"a.md", File("a\n")},
                      {"a.py", File("a = 2\nx\nb = 2\ny\nc = 2\n")},
                      {"b.py", File("b = 1\n")}};

  EXPECT_THAT(ChooseHunks(HunksBetween(before, after), 3), ElementsAre(1, 2, 4));
}

TEST(SourceHunksTest, SeesWhichHunksMayMaskEachOther) {
  // The edits are at each `@`.
  const auto may_mask = [](const std::string& path, std::string before) {
    std::string after = before;
    std::ranges::replace(before, '@', '1');
    std::ranges::replace(after, '@', '2');
    const OneFileEdit edit(path, before, after);
    return HunkNames(edit.hunks.at(0)).MayMask(HunkNames(edit.hunks.at(1)));
  };
  EXPECT_TRUE(may_mask("a.py", "import m@\n\ndef f():\n    return m@.x\n"));
  EXPECT_TRUE(may_mask("a.py", "def f():\n    return @\ndef g():\n    a = f()\n    return @\n"));
  EXPECT_TRUE(may_mask("a.js", "const N = @;\n\nconst f = () => {\n  return N - @;\n};\n"));
  EXPECT_TRUE(
      may_mask("A.java", "class A {\n  int f()\n  {\n    a(@);\n    b();\n    c(@);\n  }\n"));
  EXPECT_TRUE(may_mask("a.go", "func (a *A) F() {\n\tb(@)\n}\nfunc G() {\n\ta.F(@)\n}\n"));
  EXPECT_FALSE(may_mask("a.py", "class A:\n  def f():\n    x = @\n  def g():\n    x = @\n"));
  EXPECT_FALSE(may_mask("a.js", "exports.f = (x) => x + @;\n\nexports.g = (x) => x + @;\n"));
  EXPECT_FALSE(may_mask("a.rs", "fn f() {\n  h(@);\n}\nfn g() {\n  h(@);\n}\n"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
