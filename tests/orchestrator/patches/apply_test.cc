#include "orchestrator/patches/apply.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/patches/format_diff.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using enum absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string kNames = "--- a/f\n+++ b/f\n";
const std::string kHunk = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n";
const std::string kDiff = kNames + kHunk;
const std::string kNoNewline = "\\ No newline at end of file\n";
const std::string kMark = "\xEF\xBB\xBF";

Tree Patched(const Tree& tree, const std::string& diff) {
  const absl::StatusOr<AppliedPatch> applied = ApplyDiff(tree, diff);
  EXPECT_OK(applied) << diff;
  return applied.ok() ? WithChange(tree, applied->change) : tree;
}

// The content of the file `f`, patched.
std::string Patched(const std::string& content, const std::string& diff) {
  return std::string(Patched(TreeOf({{"f", content}}), diff).at("f").content());
}

absl::Status Refusal(const std::string& content, const std::string& diff) {
  return ApplyDiff(TreeOf({{"f", content}}), diff).status();
}

std::string NewFile(const std::string& path) {
  return "--- /dev/null\n+++ " + path + "\n@@ -0,0 +1 @@\n+x\n";
}

std::string NewSymlink(const std::string& path, const std::string& target) {
  return FormatDiff({}, {{path, Symlink(target)}});
}

TEST(DiffTextTest, FindsTheDiffInWhateverSurroundsIt) {
  for (const std::string& diff : {
           kDiff.substr(0, kDiff.size() - 1),
           kDiff + "\n\n",
           kDiff + "    \n",
           kDiff + " \n\t\n  Regards\n",
           kDiff + "  \n- b was wrong\n",
           kNames + "@@ -1,9 +1,9 @@\n a\n-b\n+B\n c\n   \n",
           kMark + kDiff,
           absl::StrReplaceAll(kDiff, {{"\n", "\r\n"}}),
           "The fix:\n\n```diff\n" + kDiff + "```\n\n- b was wrong\n+ so it goes\n",
           "Try this.\n````\n" + kDiff + "````\nDone.\n",
           "<patch>\n" + kDiff + "</patch>\n",
           kDiff + "\nThis fixes it:\n- b was wrong\n  and is now right\n",
           kDiff + "\n- b was wrong\n- B is right\n",
           kDiff + "-- \n2.39.5\n\n",
           kNames + "@@ -1,9 +1,9 @@\n a\n-b\n+B\n c\n--\n2.39.5\n",
           "1. Apply:\n   " + absl::StrReplaceAll(kDiff, {{"\n", "\n   "}}),
           kNames + "\n" + kHunk + "@@\n",
       }) {
    EXPECT_EQ(Patched("a\nb\nc\n", diff), "a\nB\nc\n") << diff;
  }
}

TEST(DiffTextTest, AWellFormedHunkGoesWhereGitPutsIt) {
  EXPECT_EQ(Patched("a\nb\nc\nx\na\nb\nc\n", kNames + "@@ -3,3 +3,3 @@\n a\n-b\n+B\n c\n"),
            "a\nb\nc\nx\na\nB\nc\n");
}

TEST(DiffTextTest, PassesOverWhatCouldMakeNoDifference) {
  const IsProtected is_test = [](absl::string_view path) { return path == "t"; };
  const std::string of_test = "--- a/t\n+++ b/t\n" + kHunk;
  const Tree tree = TreeOf({{"f", "a\nb\nc\nd\nnew\ne\n"}, {"t", "other\n"}});

  const auto applied =
      ApplyDiff(tree, of_test + NewFile("t") + kDiff + "@@ -4,2 +4,3 @@\n d\n+new\n e\n", is_test);
  ASSERT_OK(applied);
  EXPECT_EQ(applied->change, (Change{{"f", File("a\nB\nc\nd\nnew\ne\n")}}));
  EXPECT_THAT(applied->set_aside, ElementsAre("t"));
  EXPECT_THAT(applied->warnings, ElementsAre(HasSubstr("already had")));

  for (const std::string& diff :
       {of_test, kDiff + "@@ -4,2 +4,2 @@\n d\n-x\n+y\n", kDiff + NewFile("f")}) {
    EXPECT_EQ(ApplyDiff(tree, diff, is_test).status().code(), kFailedPrecondition) << diff;
  }
}

TEST(DiffTextTest, UnderstandsEveryWayOfNamingTheFile) {
  const Tree tree = TreeOf({{"src/a b.c", "a\nb\nc\n"}});
  for (const std::string names : {
           "--- src/a b.c\n+++ src/a b.c\n",
           "--- a/src/a b.c\t\n+++ b/src/a b.c\t\n",
           "--- \"a/src/a b.c\"\n+++ \"b/src/a b\\056c\"\n",
           "--- ./src/a b.c\n+++ ./src/a b.c\n",
           "--- a/src/a b.c\n+++ a/src/a b.c  \n",
           "--- a\\src\\a b.c\n+++ b\\src\\a b.c\n",
           "--- old/src/a b.c\t2024-01-02 03:04:05\n+++ new/src/a b.c\t2024-01-02 03:04:05\n",
           "--- src/a b.c.orig  2024-01-02 03:04:05.0 +0100\n+++ src/a b.c  2024-01-02 03:04:05\n",
           "--- src/a b.c\n+++ src/a b.c.new\n",
           "Index: src/a b.c\n====\n--- src/a b.c\t(revision 1)\n+++ src/a b.c\t(working copy)\n",
           "diff --git a/src/a b.c b/src/a b.c\n",
       }) {
    EXPECT_EQ(Patched(tree, names + kHunk), TreeOf({{"src/a b.c", "a\nB\nc\n"}})) << names;
  }
}

TEST(DiffTextTest, TellsAFolderNamedLikeAPrefixFromAPrefix) {
  const Tree tree = TreeOf({{"b/f", "a\nb\nc\n"}, {"f", "a\nb\nc\n"}});
  EXPECT_EQ(Patched(tree, "--- b/f\n+++ b/f\n" + kHunk).at("b/f"), File("a\nB\nc\n"));
  EXPECT_EQ(Patched(tree, kDiff).at("f"), File("a\nB\nc\n"));
  EXPECT_TRUE(Patched(tree, "diff --git b/g b/g\n" + NewFile("b/g")).contains("b/g"));
}

TEST(DiffTextTest, TheLinesCountMoreThanTheHeader) {
  for (const char* header :
       {"@@ -1,1 +1,1 @@", "@@ -1,30 +1,2 @@", "@@ -70,3 +9,3 @@", "@@", "@@ ... @@"}) {
    EXPECT_EQ(Patched("a\nb\nc\n", kNames + header + "\n a\n-b\n+B\n c\n"), "a\nB\nc\n") << header;
  }
  EXPECT_EQ(Patched(Tree{}, "--- /dev/null\n+++ b/f\n@@ -0,0 +1,2 @@\n+1\n+2\n\n+4\n"),
            TreeOf({{"f", "1\n2\n\n4\n"}}));
}

TEST(DiffTextTest, ContextMayHaveLostItsLeadingSpace) {
  EXPECT_EQ(Patched("a\n\nb\nc\nd\n", kNames + "@@ -1,5 +1,5 @@\n-a\n+A\n\n b\nc\n-d\n+D\n"),
            "A\n\nb\nc\nD\n");
}

TEST(DiffTextTest, AnEmptyLineAfterAHunkMayBeContextOrSpacing) {
  const std::string diff = kNames + "@@ -1,3 +1,3 @@\n a\n-b\n+B\n\n";
  EXPECT_EQ(Patched("a\nb\n\n", diff), "a\nB\n\n");
  EXPECT_EQ(Patched("a\nb\nc\n", diff), "a\nB\nc\n");
}

TEST(DiffTextTest, ContentThatLooksLikeDiffSyntaxIsContent) {
  EXPECT_EQ(Patched("```\nx\n```\nend\n",
                    "```diff\n" + kNames + "@@\n ```\n-x\n+```sh\n ```\n-end\n```\n"),
            "```\n```sh\n```\n");
  EXPECT_EQ(Patched("a\n-- x\nb\nc\n",
                    kNames + "@@ -1,2 +1,2 @@\n a\n--- x\n+++ y\n@@ -4 +4 @@\n-c\n+C\n"),
            "a\n++ y\nb\nC\n");
  EXPECT_EQ(Patched("a\n- \n", kNames + "@@ -1,2 +1 @@\n a\n-- \n-- \n2.39.5\n"), "a\n");
}

TEST(DiffTextTest, WarnsOfAPossibleChangeThatItTookForProse) {
  EXPECT_THAT(ApplyDiff(TreeOf({{"f", "a\nb\nc\n"}}), kDiff + "d\n+e\n")->warnings,
              ElementsAre(HasSubstr("line 9 of the patch, \"+e\"")));
}

TEST(DiffTextTest, ABlankPatchChangesNothing) {
  for (const std::string& diff : {std::string(), std::string(" \r\n\n"), kMark}) {
    EXPECT_THAT(ApplyDiff({}, diff).value().change, IsEmpty());
  }
}

TEST(DiffTextTest, SaysWhyTextIsNoDiff) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"I could not fix it.", "not a unified diff"},
           {std::string("\xFF\xFE-\0-\0", 6), "UTF-16"},
           {std::string("-\0-\0-\0", 6), "UTF-16"},
           {"\x1b[1m--- a/f\x1b[m\n", "colour"},
           {"*** Begin Patch\n*** Update File: f\n@@\n-a\n", "Begin Patch"},
           {"Content-Transfer-Encoding: quoted-printable\n\n" + kDiff, "encoded mail"},
           {absl::StrReplaceAll(kDiff, {{"\n", "\r"}}), "CR alone"},
           {kHunk, "name its file"},
           {kNames + "-a\n+b\n", "no `@@`"},
           {"diff --git a/g b/g\nnew file mode 100644\n+x\n", "no `@@`"},
           {"diff --git a/f b/f\n", "no hunk"},
           {kNames + "@@@ -1 -1 +1 @@@\n", "merge"}}) {
    EXPECT_THAT(Refusal("a\n", text), FailsWith(kFailedPrecondition, cause));
  }
}

TEST(LineEndTest, AddedLinesGetTheLineEndsOfTheFile) {
  EXPECT_EQ(Patched("a\r\nb\r\nc\r\n", kDiff), "a\r\nB\r\nc\r\n");
  EXPECT_EQ(Patched("a\r\nb\r\nc\r\n", absl::StrReplaceAll(kDiff, {{"\n", "\r\n"}})),
            "a\r\nB\r\nc\r\n");
  EXPECT_EQ(Patched("a\nb\r\nc\n", kDiff), "a\nB\r\nc\n");
  EXPECT_EQ(Patched("a\r\nb", kNames + "@@\n b\n+c\n+d\n"), "a\r\nb\r\nc\r\nd");
}

TEST(LineEndTest, AnExactDiffMayChangeLineEnds) {
  EXPECT_EQ(Patched("a\r\n", kNames + "@@ -1 +1 @@\n-a\r\n+a\n"), "a\n");
}

TEST(LineEndTest, AMissingFinalNewlineChangesOnlyOnRequest) {
  EXPECT_EQ(Patched("a\nb\nc", kDiff), "a\nB\nc");
  EXPECT_EQ(Patched("a\nb", kNames + "@@\n a\n-b\n+B\n"), "a\nB");
  EXPECT_EQ(Patched("a\nb", kNames + "@@\n a\n-b\n" + kNoNewline + "+b\n"), "a\nb\n");
  EXPECT_EQ(Patched("a\nb\n", kNames + "@@\n a\n-b\n+b\n" + kNoNewline), "a\nb");
}

TEST(LineEndTest, ContextKeepsItsTrailingSpaceAndByteOrderMark) {
  EXPECT_EQ(Patched(kMark + "a \nb\t\nc  \n", kDiff), kMark + "a \nB\nc  \n");
  EXPECT_EQ(Patched(kMark + "a\n", kNames + "@@\n-a\n+A\n"), kMark + "A\n");
}

TEST(PlacementTest, RefusesWrongContextNamingFileAndHunk) {
  EXPECT_THAT(Refusal("a\nb\nc\n", kDiff + "@@ -9 +9 @@\n-z\n+Z\n"),
              FailsWith(kFailedPrecondition, R"("f": hunk 2 ("@@ -9 +9 @@") does not apply)"));
  EXPECT_THAT(Refusal("a\n  b\nc\n", kDiff), FailsWith(kFailedPrecondition, "no line \"b\""));
  EXPECT_THAT(Refusal("c\nb\na\n", kDiff), FailsWith(kFailedPrecondition, "nowhere in a row"));
}

TEST(PlacementTest, NumbersChooseAmongMatchesOnlyIfTheyClearlyDo) {
  const std::string file = "x\n2\n3\n4\n5\n6\nx\n";
  const auto at = [](const char* numbers) { return kNames + "@@ " + numbers + " @@\n-x\n+y\n"; };
  EXPECT_EQ(Patched(file, at("-7 +7")), "x\n2\n3\n4\n5\n6\ny\n");
  EXPECT_EQ(Patched(file, at("-2 +2")), "y\n2\n3\n4\n5\n6\nx\n");
  for (const char* numbers : {"", "-4 +4", "-90 +90"}) {
    EXPECT_THAT(Refusal(file, at(numbers)),
                FailsWith(kFailedPrecondition, "2 places, such as lines 1 and 7"));
  }
}

TEST(PlacementTest, AnExactMatchGoesBeforeALooseOne) {
  EXPECT_EQ(Patched("x \nx\n", kNames + "@@\n-x\n+y\n"), "x \ny\n");
}

TEST(PlacementTest, HunksMayComeInAnyOrderAndShareContextButNotChanges) {
  EXPECT_EQ(Patched("a\nb\nc\n", kNames + "@@\n b\n-c\n+C\n@@\n-a\n+A\n b\n"), "A\nb\nC\n");
  EXPECT_THAT(Refusal("a\nb\nc\n", kDiff + kHunk), FailsWith(kFailedPrecondition, "same lines"));
  EXPECT_THAT(Refusal("a\n", kNames + "@@\n a\n+b\n@@\n a\n+b\n"),
              FailsWith(kFailedPrecondition, "same lines"));
}

TEST(PlacementTest, AHunkWithoutContextNeedsAnExactHeader) {
  EXPECT_EQ(Patched("a\nb\n", kNames + "@@ -1,0 +2 @@\n+x\n"), "a\nx\nb\n");
  for (const char* header : {"@@", "@@ -1,3 +1,4 @@", "@@ -9,0 +10 @@", "@@ -0,0 +1 @@"}) {
    EXPECT_THAT(Refusal("a\nb\n", kNames + header + "\n+x\n"),
                FailsWith(kFailedPrecondition, "no context"));
  }
}

TEST(PlacementTest, PlacesManyBareHunksInALongFile) {
  std::string before;
  std::string after;
  std::string diff = kNames;
  for (int i = 0; i < 50'000; ++i) {
    absl::StrAppend(&before, "}\n", i, "\n");
    absl::StrAppend(&after, "}\n", i, "!\n");
    absl::StrAppend(&diff, "@@\n }\n-", i, "\n+", i, "!\n");
  }
  EXPECT_TRUE(Patched(before, diff) == after);
}

TEST(PlacementTest, GivesUpOnASearchThatWouldBeQuadratic) {
  std::string file;
  std::string diff = kNames + "@@\n";
  for (int i = 0; i < 100'000; ++i) file += "x\n";
  for (int i = 0; i < 50'000; ++i) diff += "-x\n";
  EXPECT_THAT(Refusal(file, diff), FailsWith(kFailedPrecondition, "repeats itself"));
}

TEST(FileActionTest, RenamesWithoutAHunk) {
  EXPECT_EQ(Patched({{"old name.py", Executable("x")}},
                    "diff --git a/old name.py \"b/\\303\\274.py\"\nsimilarity index 100%\n"
                    "rename from old name.py\nrename to \"\\303\\274.py\"\n"),
            Tree({{"ü.py", Executable("x")}}));
}

TEST(FileActionTest, ACopyStartsFromTheUnpatchedFile) {
  EXPECT_EQ(
      Patched(TreeOf({{"f", "a\nb\nc\n"}}), kDiff + "diff --git a/f b/g\ncopy from f\ncopy to g\n"),
      TreeOf({{"f", "a\nB\nc\n"}, {"g", "a\nb\nc\n"}}));
}

TEST(FileActionTest, UnderstandsHowDiffNMarksAbsentFiles) {
  const std::string zero = "\t1970-01-01 00:00:00.000000000 +0000\n";
  EXPECT_EQ(
      Patched(TreeOf({{"f", "x\n"}}), "--- old/f\n+++ new/f" + zero + "@@ -1 +0,0 @@\n-x\n" +
                                          "--- old/g" + zero + "+++ new/g\n@@ -0,0 +1 @@\n+y\n"),
      TreeOf({{"g", "y\n"}}));
}

TEST(FileActionTest, RefusesWhatDoesNotFitTheTree) {
  const Tree tree = TreeOf({{"f", "a\nb\n"}, {"d/f", ""}});
  for (const auto& [diff, cause] : std::vector<std::pair<std::string, std::string>>{
           {NewFile("b/f"), "exists already"},
           {NewFile("b/f/g"), "\"f\" is a file"},
           {NewFile("b/d"), "\"d\" is a folder"},
           {"--- a/g\n+++ b/g\n" + kHunk, "\"g\": the repository has no such file"},
           {"--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "all of its lines"},
           {"diff --git a/f b/d/f\nrename from f\nrename to d/f\n", "exists already"}}) {
    EXPECT_THAT(ApplyDiff(tree, diff), FailsWith(kFailedPrecondition, cause));
  }
}

TEST(FileActionTest, AppliesTheTextAndWarnsOfEntriesWithoutContent) {
  ASSERT_OK_AND_ASSIGN(
      const AppliedPatch applied,
      ApplyDiff(TreeOf({{"f", "a\nb\nc\n"}}),
                "diff --git a/x.pyc b/x.pyc\nnew file mode 100644\nindex 0000000..1234567\n"
                "Binary files /dev/null and b/x.pyc differ\n" +
                    kDiff + "Binary files a/y.o and b/y.o differ\n" +
                    "diff --git a/sub b/sub\nindex 1..2 160000\n--- a/sub\n+++ b/sub\n"
                    "@@ -1 +1 @@\n-Subproject commit 1\n+Subproject commit 2\n"));
  EXPECT_EQ(applied.change, Change({{"f", File("a\nB\nc\n")}}));
  EXPECT_THAT(applied.warnings,
              ElementsAre(HasSubstr("y.o"), HasSubstr("x.pyc"), HasSubstr("\"sub\"")));
}

TEST(FileActionTest, ABinaryPatchMustFitTheFileAndTheLimit) {
  const std::string nul(1, '\0');
  const std::string diff = FormatDiff(TreeOf({{"f", nul}}), {{"f", File(nul + "new")}});
  EXPECT_THAT(Refusal("other", diff), FailsWith(kFailedPrecondition, "another version"));
  EXPECT_THAT(Refusal(nul, absl::StrReplaceAll(diff, {{"literal 4", "literal 5"}})),
              FailsWith(kFailedPrecondition, "damaged"));
  EXPECT_THAT(Refusal(nul, absl::StrReplaceAll(diff, {{"literal 4", "literal 9999999999"}})),
              FailsWith(kFailedPrecondition, "limit"));
}

TEST(SafetyTest, RefusesPathsOutsideTheTreeEvenAfterAFailingHunk) {
  for (const char* path :
       {"b/../x", "../x", "/etc/x", "b//etc/x", "C:\\x", "b\\..\\x", "b/.git/config",
        "b/sub/.GIT/hooks/x", "\"b/\\056\\056/x\"", "\"b/x\\000y\""}) {
    EXPECT_THAT(Refusal("other", kDiff + NewFile(path)), FailsWith(kInvalidArgument, "path"))
        << path;
  }
  EXPECT_THAT(Refusal("", "diff --git a/f b/g\nrename from f\nrename to ../g\n"),
              FailsWith(kInvalidArgument, "../g"));
}

TEST(SafetyTest, RefusesPathsThroughSymlinks) {
  const Tree tree = {{"d/f", File("a\nb\nc\n")}, {"f", Symlink("d/f")}, {"link", Symlink("d")}};
  for (const std::string& diff :
       {kDiff, NewFile("b/link/g"), "--- a/link/f\n+++ b/link/f\n" + kHunk,
        NewSymlink("new", "d") + NewFile("b/new/g")}) {
    EXPECT_THAT(ApplyDiff(tree, diff), FailsWith(kInvalidArgument, "symlink")) << diff;
  }
}

TEST(SafetyTest, RefusesToMakeAnySymlinkPointOutside) {
  const Tree tree = {{"old", Symlink("here/..")}};
  for (const std::string& diff :
       {NewSymlink("l", "/etc"), NewSymlink("d/l", "../.."), NewSymlink("here", ".")}) {
    EXPECT_THAT(ApplyDiff(tree, diff), FailsWith(kInvalidArgument, "points outside")) << diff;
  }
}

absl::StatusOr<Change> Edited(const Tree& tree, std::initializer_list<const char*> paths) {
  google::protobuf::RepeatedPtrField<v1::Edit> edits;
  for (const char* path : paths) {
    v1::Edit& edit = *edits.Add();
    edit.set_path(path);
    edit.set_content("new");
  }
  return ApplyEdits(tree, edits);
}

TEST(EditTest, ReplacesAndCreatesFilesKeepingTheExecuteBit) {
  EXPECT_EQ(
      Edited({{"run", Executable("old")}, {"same", File("new")}}, {"./run", "a/b", "same"}).value(),
      Change({{"a/b", File("new")}, {"run", Executable("new")}}));
}

TEST(EditTest, IsHeldToTheSameRulesAsADiff) {
  const Tree tree = {{"d/f", File("")}, {"link", Symlink("d")}};
  for (const char* path : {"", "../x", "/x", "C:/x", ".git/config", "link", "link/f"}) {
    EXPECT_THAT(Edited(tree, {"fine", path}), FailsWith(kInvalidArgument, path));
  }
  EXPECT_THAT(Edited(tree, {"d"}), FailsWith(kFailedPrecondition, "is a folder"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
