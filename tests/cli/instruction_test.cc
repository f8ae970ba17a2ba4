#include "cli/mine/instruction.h"

#include <gtest/gtest.h>

namespace fixrunner::cli {
namespace {

constexpr absl::string_view kPagesFix = R"(diff --git a/pages.js b/pages.js
--- a/pages.js
+++ b/pages.js
@@ -1,3 +1,4 @@
 function pageCount(items, size) {
-  return Math.floor(items / size);
+  // A part of a page (the last) counts too
+  return Math.ceil(items / size);
 }
diff --git a/CHANGELOG.md b/CHANGELOG.md
--- a/CHANGELOG.md
+++ b/CHANGELOG.md
@@ -1 +1,2 @@
+Fix pageCount(items) for a part of a page
)";

std::string Told(const std::string& message) { return InstructionFrom({message}, kPagesFix); }

TEST(InstructionTest, LeavesOutTrailersAndLinksToTheChange) {
  EXPECT_EQ(Told("Show the last page (#12)\r\n\r\nNote: it was lost.\r\n"
                 "See https://example.com/a/b/pull/12\r\n\r\nFixes #7\r\n"
                 "Signed-off-by: A <a@example.com>\r\nChange-Id: I12\r\n"),
            "Show the last page\n\nNote: it was lost.\nSee");
}

TEST(InstructionTest, KeepsASubjectThatBeginsAsATrailerDoes) {
  EXPECT_EQ(Told("link: resolve relative URLs\n\nLink: https://example.com/1\n"),
            "link: resolve relative URLs");
}

TEST(InstructionTest, LeavesOutWhatQuotesTheFix) {
  EXPECT_EQ(Told("Round up\n\nSo: return Math.ceil(items/size)\nDone."), "Round up\n\nDone.");
  EXPECT_EQ(Told("Use `Math.ceil(items / size)` in `pageCount`"), "Use `…` in `pageCount`");
  EXPECT_EQ(Told("Round up\n\n```js\nif (x)\n\n  return Math.ceil(items / size);\n```\nDone."),
            "Round up\n\nDone.");
  EXPECT_EQ(Told("Round up\n\n    // Now:\n    return Math.ceil(items / size);\n"), "Round up");
  EXPECT_EQ(Told("Round up\n\n@@ -1 +1 @@\n-floor\n+ceil\n\nDone."), "Round up\n\nDone.");
}

TEST(InstructionTest, KeepsExamplesTheOldCodeAndWhatTheChangelogRepeats) {
  const std::string message =
      "Fix pageCount(items) for a part of a page\n\n`Math.floor(items / size)` loses it:\n\n"
      "```js\npageCount(11, 10) === 1\n```\n\nA part of a page (the last) counts too";
  EXPECT_EQ(Told(message), message);
}

TEST(InstructionTest, OfAMergeIsWhatItsCommitsSay) {
  EXPECT_EQ(InstructionFrom({"Merge pull request #3 from a/use-ceil\n\nRound up\n",
                             "Round up\n\nThe last page was lost.\n", "Add a test\n", "Round up\n"},
                            kPagesFix),
            "Round up\n\nThe last page was lost.\n\nAdd a test");
  EXPECT_EQ(Told("Merge branch 'use-ceil' into main\n\n# Conflicts:\n#\tpages.js\n"), "");
  EXPECT_EQ(Told("Merge sorted pages"), "Merge sorted pages");
}

}  // namespace
}  // namespace fixrunner::cli
