#include "common/folder_listing.h"

#include <sys/stat.h>

#include "tests/support/scratch.h"

namespace fixrunner {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;

class FolderListingTest : public ::testing::Test {
 protected:
  void Touch(std::initializer_list<const char*> names) {
    for (const char* name : names) root_.Write(name, "");
  }
  std::vector<std::string> List(const std::string& folder = "") {
    return ListSourceFiles(root_.path() / folder).value().paths;
  }

  Scratch root_;
};

TEST_F(FolderListingTest, ObeysGitignoreWithoutARepository) {
  root_.Write(".gitignore", "*.log\r\ndist/\r\n");
  Touch({"b.js", "a b/ü\n.js", "x.log", "dist/out.js"});
  EXPECT_THAT(List(), ElementsAre(".gitignore", "a b/ü\n.js", "b.js"));
}

TEST_F(FolderListingTest, KeepsTrackedFilesThatAreIgnoredAndDropsDeletedOnes) {
  root_.Write(".gitignore", "*.log\n");
  Touch({"kept.log", "gone.js"});
  root_.Commit();
  Touch({"new.js", "new.log"});
  fs::remove(root_.path() / "gone.js");
  EXPECT_THAT(List(), ElementsAre(".gitignore", "kept.log", "new.js"));
}

TEST_F(FolderListingTest, HoldsEnvFilesModulesAndOutsideLinksOnlyIfTheyAreTracked) {
  Touch({".env", "test/a/node_modules/x.js", "test/b/y.js"});
  fs::create_symlink("/dev/null", root_.path() / "null");
  root_.Commit();
  Touch({".env.local", "node_modules/x.js", "test/b/node_modules/x.js"});
  fs::create_symlink("../x", root_.path() / "up");
  EXPECT_THAT(List(), ElementsAre(".env", "null", "test/a/node_modules/x.js", "test/b/y.js"));
  EXPECT_THAT(ListSourceFiles(root_.path()).value().left_out,
              ElementsAre(".env.local", "test/b/node_modules", "up"));
}

TEST_F(FolderListingTest, WithoutARepositoryModulesAmongTheTestsAreData) {
  Touch({".env", "node_modules/x.js", "test/node_modules/x/node_modules/y.js", "test/a.js",
         "test/node_modules/x/x.js"});
  EXPECT_THAT(List(), ElementsAre("test/a.js", "test/node_modules/x/node_modules/y.js",
                                  "test/node_modules/x/x.js"));
}

TEST_F(FolderListingTest, LeavesOutVirtualEnvironmentsAndFifosEvenIfTracked) {
  Touch({"py/pyvenv.cfg", "py/bin/pip", "pipe", "x"});
  root_.Commit();
  fs::remove(root_.path() / "pipe");
  ASSERT_EQ(mkfifo((root_.path() / "pipe").c_str(), 0600), 0);
  EXPECT_THAT(List(), ElementsAre("x"));
}

TEST_F(FolderListingTest, AFolderInAWorkTreeInheritsItsIgnoreRules) {
  root_.Write(".gitignore", "*.log\n");
  Touch({"app/a.js", "other.js"});
  root_.Commit();
  Touch({"app/b.js", "app/x.log"});
  EXPECT_THAT(List("app"), ElementsAre("a.js", "b.js"));
}

TEST_F(FolderListingTest, AFolderThatItsParentIgnoresStandsAlone) {
  root_.Write(".gitignore", "tmp/\n");
  Touch({"tmp/app/tracked.js"});
  root_.Commit();
  root_.Write("tmp/app/.gitignore", "*.log\n");
  Touch({"tmp/app/a.js", "tmp/app/x.log"});
  EXPECT_THAT(List("tmp/app"), ElementsAre(".gitignore", "a.js", "tracked.js"));
}

TEST_F(FolderListingTest, EntersSubmodulesAndNestedRepositories) {
  Scratch library;
  library.Write("lib.js", "");
  library.Commit();
  for (const char* name : {"sub", "emptied"}) root_.Git({"clone", "-q", library.path(), name});
  root_.Commit();
  fs::remove_all(root_.path() / "emptied");
  fs::create_directory(root_.path() / "emptied");
  root_.Git({"clone", "-q", library.path(), "nested"});
  EXPECT_THAT(List(), ElementsAre("nested/lib.js", "sub/lib.js"));
  EXPECT_THAT(ListSourceFiles(root_.path()).value().left_out, ElementsAre("emptied/"));
}

TEST_F(FolderListingTest, ALeftoverGitFileIsNoObstacle) {
  root_.Write(".git", "gitdir: ../.git/modules/gone\n");
  Touch({"a.js"});
  EXPECT_THAT(List(), ElementsAre("a.js"));
}

TEST_F(FolderListingTest, DoesNotFollowASymlinkThatReplacedATrackedFolder) {
  Scratch outside;
  outside.Write("key", "secret");
  Touch({"keys/key"});
  root_.Commit();
  fs::remove_all(root_.path() / "keys");
  fs::create_symlink(outside.path(), root_.path() / "keys");
  EXPECT_THAT(List(), ElementsAre());
}

TEST_F(FolderListingTest, RunsNoProgramThatTheRepositoryNames) {
  Scratch outside;
  outside.Write("hook", "#!/bin/sh\n: > \"$0.ran\"\nexit 1\n", 0755);
  Touch({"app/a.js"});
  root_.Commit();
  root_.Git({"config", "core.fsmonitor", outside.path() / "hook"});
  EXPECT_THAT(List(), ElementsAre("app/a.js"));
  EXPECT_THAT(List("app"), ElementsAre("a.js"));
  EXPECT_FALSE(fs::exists(outside.path() / "hook.ran"));
  root_.Git({"ls-files", "-co"});
  EXPECT_TRUE(fs::exists(outside.path() / "hook.ran")) << "plain git should have run it";
}

TEST_F(FolderListingTest, RefusesWhatIsNoFolder) {
  Touch({"file"});
  for (const char* name : {"file", "missing"}) {
    EXPECT_THAT(
        ListSourceFiles(root_.path() / name),
        FailsWith(absl::StatusCode::kNotFound, std::string(name) + "\" is not a directory"));
  }
}

}  // namespace
}  // namespace fixrunner
