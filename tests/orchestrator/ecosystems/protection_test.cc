#include "orchestrator/ecosystems/protection.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class ProtectionTest : public testing::Test {
 protected:
  void TestWith(std::initializer_list<std::string> words) {
    request_.mutable_commands()->mutable_test()->mutable_words()->Assign(words.begin(),
                                                                         words.end());
  }

  std::vector<std::string> SetAside(std::initializer_list<std::string> written) {
    Change change;
    for (const std::string& path : written) change.emplace(path, File("new"));
    const Project project{tree_, request_.commands()};
    return Protection(project, request_, baseline_).Sift(change).set_aside;
  }

  Tree tree_ = {{"check.sh", File("")}, {"data.txt", File("")}, {"pkg/tests/a.txt", File("")}};
  v1::RunRequest request_;
  TestReport baseline_;
};

TEST_F(ProtectionTest, CoversTheScriptThatACommandRunsButNotWhatItReads) {
  TestWith({"sh", "-c", "true && A=1 bash -e ./check.sh data.txt"});
  EXPECT_THAT(SetAside({"check.sh", "data.txt"}), ElementsAre("check.sh"));
  TestWith({"make", "check"});
  EXPECT_THAT(SetAside({"GNUmakefile", "check.sh"}), ElementsAre("GNUmakefile"));
}

TEST_F(ProtectionTest, FindsTheScriptBehindWrappers) {
  tree_.insert({{"sub/run.py", File("")},
                {"Makefile", File("other:\n\tsh data.txt\nci:\n\t@sh check.sh\n")}});
  for (const char* line : {"timeout 9 ./check.sh", "nice bash -o pipefail check.sh", "make ci"}) {
    TestWith({"sh", "-c", line});
    EXPECT_THAT(SetAside({"check.sh", "data.txt"}), ElementsAre("check.sh")) << line;
  }
  for (const char* line : {"python3 -m sub.run", "cd sub && uv run python run.py"}) {
    TestWith({"sh", "-c", line});
    EXPECT_THAT(SetAside({"sub/run.py"}), ElementsAre("sub/run.py")) << line;
  }
  TestWith({"sh", "-n", "check.sh"});
  EXPECT_THAT(SetAside({"check.sh"}), IsEmpty());
}

TEST_F(ProtectionTest, CoversAFileThatTheBaselineReportsTestsIn) {
  baseline_.tests.emplace_back().set_file("data.txt");
  EXPECT_THAT(SetAside({"data.txt"}), ElementsAre("data.txt"));
}

TEST_F(ProtectionTest, ProtectAddsAndAllowLifts) {
  request_.add_protect("*.txt");
  request_.add_allow("pkg/tests/");
  EXPECT_THAT(SetAside({"data.txt", "pkg/tests/a.txt"}), ElementsAre("data.txt"));
}

TEST_F(ProtectionTest, AProtectedFileCannotBeDisplacedOrChangedThroughALink) {
  tree_.emplace("tests/expected", File("../data.txt", v1::FILE_KIND_SYMLINK));
  EXPECT_THAT(SetAside({"data.txt", "pkg"}), ElementsAre("data.txt", "pkg"));
}

TEST_F(ProtectionTest, TestInsideANameIsNoReason) {
  EXPECT_THAT(SetAside({"src/latest.txt", "contests/a.txt", "testing/a.txt"}), IsEmpty());
}

}  // namespace
}  // namespace fixrunner::orchestrator
