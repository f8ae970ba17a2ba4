#include "executor/process/cgroup.h"

#include "tests/executor/daemon_process.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

// A machine has one version of cgroups, so the choice of place is tested on look-alike folders.
class CgroupPlaceTest : public testing::Test {
 protected:
  void Write(const std::string& cgroup, const KeyValues& files) {
    fs::create_directories(mount_.path() / cgroup);
    Must(WriteFile(mount_.path() / cgroup / "cgroup.procs", ""));
    for (const auto& [name, text] : files) Must(WriteFile(mount_.path() / cgroup / name, text));
  }

  std::string Place(const std::string& membership) {
    const std::optional<CgroupParents> parents = FindCgroupParents(membership, mount_.path());
    if (!parents) return "none";
    return "v" + std::to_string(parents->version()) + " " +
           parents->memory.lexically_relative(mount_.path()).native();
  }

  const TempFolder mount_ = Must(TempFolder::Create(fs::temp_directory_path()));
};

TEST_F(CgroupPlaceTest, Version1GoesUnderTheExecutorsOwn) {
  EXPECT_EQ(Place("8:pids:/\n4:memory:/a:b/c\n0::/\n"), "v1 memory/a:b/c");
}

TEST_F(CgroupPlaceTest, Version2GoesUnderARootThatHasTheControllers) {
  Write("", {{"cgroup.subtree_control", "cpu memory pids\n"}});
  EXPECT_EQ(Place("0::/\n"), "v2 .");

  Write("", {{"cgroup.subtree_control", "pids\n"}});
  EXPECT_EQ(Place("0::/\n"), "none");
}

TEST_F(CgroupPlaceTest, Version2GoesBesideTheExecutorUnlessThatEscapesALimit) {
  Write("app.slice", {{"cgroup.subtree_control", "memory pids\n"}});
  Write("app.slice/free.scope", {{"memory.max", "max\n"}, {"cpu.max", "max 100000\n"}});
  Write("app.slice/capped.scope", {{"memory.max", "1073741824\n"}});

  EXPECT_EQ(Place("0::/app.slice/free.scope\n"), "v2 app.slice");
  EXPECT_EQ(Place("0::/app.slice/capped.scope\n"), "none");
}

}  // namespace
}  // namespace fixrunner::executor
