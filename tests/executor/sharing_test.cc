#include "executor/storage/sharing.h"

#include <gmock/gmock.h>

#include "common/files.h"
#include "tests/support/scratch.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

TEST(SharingTest, OnlyEqualFilesAreSharedAndNoLinkIsFollowed) {
  const Scratch temp;
  const fs::path old = temp.path() / "old";
  const fs::path fresh = temp.path() / "fresh";
  const auto put = [](const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    ASSERT_TRUE(WriteFile(path, text).ok());
    fs::last_write_time(path, fs::file_time_type(std::chrono::hours(-24 * 365 * 160)));
  };
  for (const char* name : {"deep/same", "bytes", "mode", "time", "linked/same"}) {
    put(fresh / name, "text");
    if (name != std::string("linked/same")) put(old / name, "text");
  }
  put(old / "bytes", "test");
  fs::permissions(old / "mode", fs::perms::owner_exec, fs::perm_options::add);
  fs::last_write_time(old / "time", fs::file_time_type::clock::now());
  fs::create_directory_symlink("deep", old / "linked");

  ShareFiles(fresh, {temp.path() / "gone", old});
  EXPECT_TRUE(fs::equivalent(fresh / "deep/same", old / "deep/same"));
  for (const char* name : {"bytes", "mode", "time", "linked/same"}) {
    EXPECT_EQ(fs::hard_link_count(fresh / name), 1) << name;
    EXPECT_EQ(ReadFile(fresh / name).value_or(""), "text");
  }
}

}  // namespace
}  // namespace fixrunner::executor
