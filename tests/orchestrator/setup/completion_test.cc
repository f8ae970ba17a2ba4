#include "orchestrator/intake/completion.h"

#include <gmock/gmock.h>

#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/intake/policy.h"
#include "orchestrator/intake/project_file.h"
#include "orchestrator/setup/draft.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Tree NodeWorkspace() {
  return TreeOf({{"package.json", R"({"workspaces": ["packages/*"]})"},
                 {"packages/lib/package.json",
                  R"({"name": "lib", "main": "dist/index.js", "scripts": {"build": "tsc"}})"},
                 {"packages/unused/package.json",
                  R"({"name": "unused", "main": "dist/index.js", "scripts": {"build": "tsc"}})"},
                 {"packages/app/package.json", R"({"name": "app", "dependencies": {"lib": "*"},
                                         "scripts": {"test": "node --test", "build": "tsc"}})"},
                 {"packages/app/sum.test.js", "test('adds', () => {});\n"}});
}

TEST(CompletionTest, WhatInitWritesStaysDetected) {
  const Tree source = NodeWorkspace();
  Task detected;
  detected.mutable_request()->set_directory("packages/app");
  ASSERT_TRUE(CompleteFromSource(detected, source, {}).ok());
  ASSERT_EQ(detected.request().commands().test().words(0), "sh");
  const v1::RunRequest file = ParseProjectFile(DraftProjectFile(detected, source, {})).value();
  const Policy policy{.allowed_programs = {"npm"}};
  const auto is_allowed = [&](Task& task) {
    const v1::Commands given = CompleteFromSource(task, source, {}).value();
    return policy.CheckPrograms(task.request(), given).ok();
  };

  Task from_file;
  *from_file.mutable_request() = file;
  Task from_flags = from_file;
  *from_flags.mutable_given() = file;
  Task edited = from_file;
  edited.mutable_request()->mutable_commands()->mutable_test()->mutable_words(2)->append("; id");

  EXPECT_TRUE(is_allowed(from_file));
  EXPECT_TRUE(from_file.install_detected() && from_file.build_detected());
  EXPECT_FALSE(is_allowed(from_flags));
  EXPECT_FALSE(from_flags.install_detected() || from_flags.build_detected());
  EXPECT_FALSE(is_allowed(edited));
}

TEST(CompletionTest, OnlyHiddenTestsChooseASuiteByANewFile) {
  const Tree source = TreeOf({{"package.json", R"({"scripts": {"test": "node --test"}})"},
                              {"a.test.js", "test('a', () => {});\n"},
                              {"pyproject.toml", "[project]\nname = 'a'\n"},
                              {"test_a.py", "def test_a(): ...\ndef test_b(): ...\n"}});
  const std::string adds = "--- /dev/null\n+++ b/x.test.js\n@@ -0,0 +1 @@\n+1\n";
  const std::string edits = "--- a/a.test.js\n+++ b/a.test.js\n@@ -1,0 +2 @@\n+1\n";
  std::string warning;
  const auto program = [&](const std::string& patch, const TaskDiffs& diffs) {
    Task task;
    task.mutable_request()->set_patch(patch);
    task.mutable_request()->add_edits()->set_path("y.test.js");
    EXPECT_TRUE(CompleteFromSource(task, source, diffs).ok());
    warning = task.source_warning();
    return task.request().commands().test().words(0);
  };
  EXPECT_NE(program(adds, {.reference_fix = adds}), "npm");
  EXPECT_THAT(warning, HasSubstr(R"(says nothing of "npm test")"));
  EXPECT_EQ(program("", {.hidden_tests = adds}), "npm");
  EXPECT_EQ(program(edits, {}), "npm");
  EXPECT_THAT(warning, HasSubstr("pytest"));
}

TEST(MemberTest, ItsTestsComeAfterTheBuildsOfSiblingsThatTheyLoad) {
  Tree source = NodeWorkspace();
  const auto test = [&] { return DetectProject(source, "packages/app", {}).commands.test(); };
  EXPECT_THAT(test().words(), ElementsAre("sh", "-c", "npm run build --prefix ../lib && npm test"));
  source.emplace("pnpm-lock.yaml", File(""));
  EXPECT_THAT(test().words(), ElementsAre("sh", "-c", "pnpm --dir ../lib run build && pnpm test"));
  source.emplace("packages/lib/dist/index.js", File(""));
  EXPECT_THAT(test().words(), ElementsAre("pnpm", "test"));
}

TEST(MemberTest, ItsGroupsAndExtrasAreInstalledAtTheWorkspacesRoot) {
  const Tree source =
      TreeOf({{"pyproject.toml",
               "[tool.uv.workspace]\nmembers = ['app']\n[dependency-groups]\ntest = ['a']"},
              {"app/pyproject.toml",
               "[project]\nname = 'app'\noptional-dependencies.testing = ['b']\n"
               "[dependency-groups]\ntest = ['c']\ntests = ['d']"},
              {"app/test_a.py", "def test_a(): ...\n"}});
  v1::RunRequest run;
  run.set_directory("app");
  const v1::Argv install = DetectProject(source, "app", {}).commands.install();
  EXPECT_THAT(install.words(), ElementsAre("uv", "sync", "--all-packages", "--group", "test",
                                           "--group", "tests", "--extra", "testing"));
  EXPECT_EQ(PlanInstall(source, install, run).directory, "");
}

TEST(MemberTest, AnIdMayStartAtItsFolder) {
  const Tree source = WithChange(NodeWorkspace(), {{"packages/app/test_a.py", File("")}});
  const v1::Commands commands;
  const Project project{source, commands};
  const FolderView view(project, "");
  for (const char* id : {"sum.test.js > adds", "packages/app/sum.test.js > adds"}) {
    EXPECT_EQ(view.NameOfTests(id, "packages/app"), "packages/app/sum.test.js > adds");
  }
  for (const char* id : {"adds", "test_a.py::test_a"}) {
    EXPECT_EQ(view.NameOfTests(id, "packages/app"), id);
  }
}

}  // namespace
}  // namespace fixrunner::orchestrator
