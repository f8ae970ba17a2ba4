#include "cli/folder/apply.h"
#include "tests/support/scratch.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;

class ApplyLaterTest : public ::testing::Test {
 protected:
  ApplyLaterTest() {
    Add("a", "1\n2\n3\n4\n5\n", v1::FILE_KIND_REGULAR);
    Add("gone", "", v1::FILE_KIND_DELETED);
    Add("in/new", "new\n", v1::FILE_KIND_EXECUTABLE);
    folder_.Write("gone", "old\n");
  }
  void Add(const std::string& path, const std::string& data, v1::FileKind kind) {
    v1::FileChunk& file = *files_.Add();
    file.set_path(path);
    file.set_data(data);
    file.set_kind(kind);
  }
  absl::StatusOr<Applied> Apply() {
    return ApplyLater(folder_.path(),
                      "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -2,2 +2,3 @@\n 2\n+3\n 4\n"
                      "diff --git a/gone b/gone\ndeleted file mode 100644\n"
                      "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n"
                      "diff --git a/in/new b/in/new\nnew file mode 100755\n"
                      "--- /dev/null\n+++ b/in/new\n@@ -0,0 +1 @@\n+new\n",
                      files_);
  }

  Scratch folder_;
  FileChunks files_;
};

TEST_F(ApplyLaterTest, WritesWhatWasTestedOnce) {
  folder_.Write("a", "1\n2\n4\n5\n", 0600);
  EXPECT_EQ(Apply().value(), Applied::kAsTested);
  EXPECT_EQ(fs::status(folder_.path() / "a").permissions(), static_cast<fs::perms>(0600));
  EXPECT_FALSE(fs::exists(folder_.path() / "gone"));
  EXPECT_EQ(Apply().value(), Applied::kAlready);
}

TEST_F(ApplyLaterTest, KeepsOtherEdits) {
  folder_.Write("a", "0\n1\n2\n4\n5\n");
  EXPECT_EQ(Apply().value(), Applied::kMerged);
  EXPECT_EQ(ReadFile(folder_.path() / "a").value(), "0\n1\n2\n3\n4\n5\n");
  EXPECT_EQ(Apply().value(), Applied::kAlready);
}

TEST_F(ApplyLaterTest, DoesNotTakeASiblingThatHasTheNewLineForTheChange) {
  files_.Clear();
  Add("a", "(\n4\n)\n(\n4\n)\n", v1::FILE_KIND_REGULAR);
  folder_.Write("a", "(\n0\n)\n(\n4\n)\nnote\n");
  const std::string diff =
      "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -2,3 +2,3 @@\n (\n-0\n+4\n )\n";
  EXPECT_THAT(ApplyLater(folder_.path(), diff, files_),
              FailsWith(absl::StatusCode::kFailedPrecondition, "both the lines"));
}

TEST_F(ApplyLaterTest, WritesNothingIfAFileConflicts) {
  folder_.Write("a", "1\ntwo\n4\n5\n");
  EXPECT_THAT(Apply(), FailsWith(absl::StatusCode::kFailedPrecondition, "a: patch does not apply"));
  EXPECT_TRUE(fs::exists(folder_.path() / "gone"));
  EXPECT_FALSE(fs::exists(folder_.path() / "in"));
}

}  // namespace
}  // namespace fixrunner::cli
