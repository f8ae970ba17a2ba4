#include <map>

#include "absl/strings/str_cat.h"
#include "cli/folder/apply.h"
#include "cli/folder/upload.h"
#include "common/files.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::Key;
using ::testing::Pair;
using Listing = std::map<std::string, std::string>;

constexpr absl::StatusCode kConflict = absl::StatusCode::kFailedPrecondition;

class FolderTest : public ::testing::Test {
 protected:
  void Write(const std::string& path, absl::string_view content, int mode = 0644) {
    fs::create_directories((root_ / path).parent_path());
    ASSERT_OK(WriteFile(root_ / path, content, mode));
  }

  void Upload(const std::vector<std::string>& paths) {
    const auto accept = [](const v1::UploadSourceRequest&) { return true; };
    ASSERT_OK(SendFiles(root_, {paths}, accept, &uploaded_));
  }

  void Change(const std::string& path, const std::string& data,
              v1::FileKind kind = v1::FILE_KIND_REGULAR) {
    v1::FileChunk& file = *change_.Add();
    file.set_path(path);
    file.set_data(data);
    file.set_kind(kind);
  }
  void Delete(const std::string& path) { Change(path, "", v1::FILE_KIND_DELETED); }
  absl::Status Apply() { return ApplyChange(root_, change_, uploaded_); }

  Listing Content() const {
    Listing listing;
    for (const auto& entry : fs::recursive_directory_iterator(root_)) {
      std::string& content = listing[entry.path().lexically_relative(root_)];
      if (entry.is_symlink()) {
        content = "-> " + fs::read_symlink(entry).string();
      } else {
        content = entry.is_directory() ? "/" : ReadFile(entry).value();
      }
    }
    return listing;
  }
  int ModeOf(const std::string& path) const {
    return static_cast<int>(fs::status(root_ / path).permissions());
  }

  TempFolder temp_ = TempFolder::Create(::testing::TempDir()).value();
  fs::path root_ = temp_.path() / "repo";
  Fingerprints uploaded_;
  FileChunks change_;
};

TEST_F(FolderTest, SendsKindsAndWholeContents) {
  const std::string large(3 << 20, 'x');
  Write("empty", "");
  Write("large", large);
  Write("tool", "#!", 0755);
  fs::create_symlink("/nowhere", root_ / "link");
  Listing received;
  std::string path;
  const auto receive = [&](const v1::UploadSourceRequest& message) {
    for (const v1::FileChunk& chunk : message.files()) {
      if (!chunk.path().empty()) received[path = chunk.path()] = absl::StrCat(chunk.kind(), ":");
      received[path] += chunk.data();
    }
    return true;
  };

  ASSERT_OK(
      SendFiles(root_, {.paths = {"empty", "gone", "large", "link", "tool"}}, receive, nullptr));

  EXPECT_TRUE(
      received ==
      (Listing{
          {"empty", "1:"}, {"large", "1:" + large}, {"link", "3:/nowhere"}, {"tool", "2:#!"}}));
}

TEST_F(FolderTest, StopsSendingWhenTheStreamBreaks) {
  Write("a", std::string(4 << 20, 'x'));
  Write("b", "b");
  int writes = 0;
  const auto refuse = [&](const v1::UploadSourceRequest&) { return ++writes == 0; };
  ASSERT_OK(SendFiles(root_, {.paths = {"a", "b"}}, refuse, nullptr));
  ASSERT_OK(SendZip(root_ / "a", refuse));
  EXPECT_EQ(writes, 2);
}

TEST_F(FolderTest, AppliesEditsNewFilesLinksAndDeletions) {
  Write("a", "old");
  Write("only/child", "x");
  Upload({"a", "only/child"});
  Change("a", "new");
  Change("b/c", "made");
  Change("link", "a", v1::FILE_KIND_SYMLINK);
  Delete("only/child");

  ASSERT_OK(Apply());

  EXPECT_THAT(Content(), ElementsAre(Pair("a", "new"), Pair("b", "/"), Pair("b/c", "made"),
                                     Pair("link", "-> a")));
}

TEST_F(FolderTest, TurnsAFileIntoAFolderAndAFolderIntoAFile) {
  Write("a", "file");
  Write("b/c", "child");
  Upload({"a", "b/c"});
  Delete("a");
  Change("a/x", "1");
  Change("b", "2");
  Delete("b/c");

  ASSERT_OK(Apply());

  EXPECT_THAT(Content(), ElementsAre(Pair("a", "/"), Pair("a/x", "1"), Pair("b", "2")));
}

TEST_F(FolderTest, KeepsPermissionsButForTheExecutableBit) {
  Write("private", "1", 0600);
  Write("script", "1", 0640);
  Upload({"private", "script"});
  Change("private", "2");
  Change("script", "2", v1::FILE_KIND_EXECUTABLE);

  ASSERT_OK(Apply());

  EXPECT_EQ(ModeOf("private"), 0600);
  EXPECT_EQ(ModeOf("script"), 0750);
}

TEST_F(FolderTest, RefusesAFileThatChangedOrWentSinceTheUpload) {
  Write("a", "1");
  Write("b", "1");
  Upload({"a", "b"});
  Change("a", "2");
  Change("b", "2");

  Write("b", "edited");
  EXPECT_THAT(Apply(), FailsWith(kConflict, "\"b\" has changed"));
  fs::remove(root_ / "b");
  EXPECT_THAT(Apply(), FailsWith(kConflict, "\"b\" has changed"));
  EXPECT_THAT(Content(), ElementsAre(Pair("a", "1")));
}

TEST_F(FolderTest, AChangeToAnotherFileIsNoObstacle) {
  Write("a", "1");
  Write("b", "1");
  Upload({"a", "b"});
  Write("b", "edited");
  Change("a", "2");
  ASSERT_OK(Apply());
  EXPECT_THAT(Content(), ElementsAre(Pair("a", "2"), Pair("b", "edited")));
}

TEST_F(FolderTest, RefusesToReplaceAFileThatWasNotUploaded) {
  Write("ignored", "mine");
  Change("ignored", "theirs");
  EXPECT_THAT(Apply(), FailsWith(kConflict, "\"ignored\" exists"));
  EXPECT_THAT(Content(), ElementsAre(Pair("ignored", "mine")));
}

TEST_F(FolderTest, UndoesEverythingWhenALaterFileLiesBehindASymlink) {
  Write("a", "old");
  Write("only/child", "x");
  Upload({"a", "only/child"});
  fs::create_directory(temp_.path() / "outside");
  fs::create_symlink("../outside", root_ / "z");
  const Listing before = Content();
  Change("a", "new");
  Change("b/c", "made");
  Delete("only/child");
  Change("z/file", "escaped");

  EXPECT_THAT(Apply(), FailsWith(kConflict, "\"z\" is a file or symlink"));

  EXPECT_EQ(Content(), before);
  EXPECT_TRUE(fs::is_empty(temp_.path() / "outside"));
}

TEST_F(FolderTest, RefusesPathsThatNoSourceHolds) {
  Write("a", "1");
  for (const auto& [path, code] : {std::pair{"../escaped", absl::StatusCode::kInvalidArgument},
                                   std::pair{".git/hooks/pre-commit", kConflict}}) {
    change_.Clear();
    Change(path, "x");
    EXPECT_THAT(Apply(), FailsWith(code, path));
  }
  EXPECT_THAT(Content(), ElementsAre(Key("a")));
  EXPECT_FALSE(fs::exists(temp_.path() / "escaped"));
}

}  // namespace
}  // namespace fixrunner::cli
