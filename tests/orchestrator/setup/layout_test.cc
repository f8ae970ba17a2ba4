#include <gmock/gmock.h>

#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/ecosystems/protection.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr char kNpmTests[] = R"({"scripts": {"test": "node --test"}})";
constexpr char kPackage[] = "[project]\nname = 'a'\nversion = '1'\n";

std::string KindChosen(const Tree& tree, const Clues& clues = {}) {
  return ChooseProject(tree, clues).ecosystem->manifests.front();
}

TEST(ChoiceTest, TheNamedTestsDecideAndElseTheGreaterSuite) {
  const Tree tree = TreeOf({{"package.json", kNpmTests},
                            {"web/a.test.js", "test('renders', () => {});\n"},
                            {"vendor/b.test.js", "it('a');\nit('b');\nit('c');\n"},
                            {"pyproject.toml", kPackage},
                            {"tests/test_a.py", "def test_a(): ...\ndef test_b(): ...\n"}});
  EXPECT_EQ(KindChosen(tree), "pyproject.toml");
  for (const Clues& clues :
       std::vector<Clues>{{.test = {"sh", "-c", "npm test"}, .named_tests = {"tests"}},
                          {.named_tests = {"web/a.test.js > renders"}, .changes = {{"b/a.py"}}},
                          {.named_tests = {"web"}},
                          {.named_tests = {"renders"}},
                          {.changes = {{"b/web/new.test.js", "b/a.py"}}},
                          {.changes = {{"b/web/a.js", "b/README.md"}}}}) {
    EXPECT_EQ(KindChosen(tree, clues), "package.json");
  }
  EXPECT_EQ(KindChosen(tree, {.changes = {{"b/web/a.js", "b/a.py"}}}), "pyproject.toml");
}

TEST(ChoiceTest, APythonProjectNeedsNoPackagingToWinButAStrayScriptLoses) {
  Tree tree = TreeOf({{"package.json", kNpmTests},
                      {"requirements.txt", ""},
                      {"test_a.py", "def test_a(): ...\n"}});
  EXPECT_EQ(KindChosen(tree), "pyproject.toml");
  tree.emplace("Cargo.toml", File(""));
  tree.emplace("src/lib.rs", File("#[test] fn a() {}"));
  EXPECT_EQ(KindChosen(tree, {.changes = {{"b/release.py"}}}), "Cargo.toml");
}

TEST(LayoutTest, FindsProjectsBelowOnlyWhereTheRootIsNone) {
  const Tree below = TreeOf({{"api/pyproject.toml", kPackage},
                             {"api/tests/test_a.py", "def test_a(): ...\n"},
                             {"tool/go.mod", "module tool\n"},
                             {"examples/a/package.json", kNpmTests},
                             {"examples/a/test.js", ""}});
  const auto with = [&](const std::string& path, const std::string& text) {
    return ProjectsInPlaceOfRoot(WithChange(below, {{path, File(text)}}));
  };
  EXPECT_THAT(ProjectsInPlaceOfRoot(below), ElementsAre("api"));
  EXPECT_THAT(with("package.json", "{}"), ElementsAre("api"));
  EXPECT_THAT(with("tool/a_test.go", "func TestA("), ElementsAre("api", "tool"));
  EXPECT_THAT(with("package.json", kNpmTests), IsEmpty());
  EXPECT_THAT(with("requirements.txt", ""), IsEmpty());
  EXPECT_THAT(with("test_own.py", "def test_own(): ...\n"), IsEmpty());
  EXPECT_THAT(
      ProjectsInPlaceOfRoot(TreeOf({{"tests/requirements.txt", ""}, {"tests/test_a.py", ""}})),
      IsEmpty());
}

TEST(LayoutTest, AMemberIsSeenFromItsWorkspace) {
  const struct {
    const char* file;
    const char* text;
    bool is_member;
  } cases[] = {
      {"package.json", R"({"workspaces": ["./libs/*"]})", true},
      {"package.json", R"({"workspaces": {"packages": ["libs/**"]}})", true},
      {"package.json", R"({"workspaces": ["libs"]})", false},
      {"pnpm-workspace.yaml", "packages:\r\n  # All.\r\n  - docs\r\n\r\n  - 'libs/*'\r\n", true},
      {"pnpm-workspace.yaml", "packages: [docs, \"libs/a\"]\n", true},
      {"pnpm-workspace.yaml", "packages:\n- libs/*\n- '!**/a'\n", false},
      {"pnpm-workspace.yaml", "packages:\n- docs\nother:\n- libs/*\n", false},
      {"pyproject.toml", "[tool.uv.workspace]\nmembers = ['libs/*']", true},
      {"pyproject.toml", "[tool.uv.workspace]\nmembers = ['libs/*']\nexclude = ['libs/a']", false},
      {"Cargo.toml", "[workspace]", true},
      {"Cargo.toml", "[workspace]\nexclude = ['libs']", false},
      {"Cargo.toml", "[package]", false},
  };
  for (const auto& one : cases) {
    const Layout layout = LayoutOf(TreeOf({{std::string("w/") + one.file, one.text},
                                           {"w/libs/a/package.json", ""},
                                           {"w/libs/a/pyproject.toml", ""},
                                           {"w/libs/a/Cargo.toml", ""}}),
                                   "w/libs/a/src");
    EXPECT_EQ(layout.project, "w/libs/a");
    EXPECT_EQ(layout.root, one.is_member ? "w" : "w/libs/a") << one.text;
  }
}

TEST(LayoutTest, AMemberTakesTheWorkspacesManagerAndTheNearestPin) {
  const Tree source = TreeOf({{"package.json", "{}"},
                              {"pnpm-workspace.yaml", "packages:\n  - libs/*\n"},
                              {"pnpm-lock.yaml", ""},
                              {".nvmrc", "16"},
                              {"libs/.nvmrc", "18"},
                              {"libs/a/package.json", kNpmTests}});
  v1::RunRequest run;
  run.set_directory("libs/a");
  *run.mutable_commands() = DetectProject(source, "libs/a", {}).commands;
  EXPECT_THAT(run.commands().test().words(), Contains("pnpm"));
  EXPECT_EQ(DetectToolchains(source, run).at(0).version(), "18");

  v1::Argv install = run.commands().install();
  EXPECT_EQ(PlanInstall(source, install, run).directory, "");
  install.add_words("--force");
  EXPECT_EQ(PlanInstall(source, install, run).directory, "libs/a");
}

TEST(LayoutTest, AModuleTakesTheVersionOfTheBuildsWrapper) {
  const Tree source =
      TreeOf({{".mvn/wrapper/maven-wrapper.properties", "distributionUrl=d/maven-3.8.6-bin.zip"},
              {"gradle/wrapper/gradle-wrapper.properties", "distributionUrl=d/gradle-7.6-bin.zip"},
              {"core/pom.xml", "<project/>"},
              {"app/build.gradle", ""}});
  for (const auto& [directory, version] : {std::pair("core", "3.8.6"), std::pair("app", "7.6")}) {
    v1::RunRequest run;
    run.set_directory(directory);
    *run.mutable_commands() = DetectProject(source, directory, {}).commands;
    EXPECT_THAT(DetectToolchains(source, run),
                Contains(testing::Property(&v1::ToolchainNeed::version, version)));
  }
}

TEST(LayoutTest, AnInstallSeesWhatLiesOutsideItsFolder) {
  const Tree source = TreeOf({{"app/go.mod", "module app\nreplace lib => ../lib\n"},
                              {"app/a.go", ""},
                              {"lib/go.mod", "module lib\n"}});
  v1::RunRequest run;
  run.set_directory("app");
  const v1::Argv install = DetectProject(source, "app", {}).commands.install();
  const Tree inputs = PlanInstall(source, install, run).inputs;
  EXPECT_TRUE(inputs.contains("app/go.mod") && inputs.contains("lib/go.mod"));
  const auto repeats = [&](const std::string& path) {
    return MustRepeatInstall(source, WithChange(source, {{path, File("//")}}), install, "app");
  };
  EXPECT_FALSE(repeats("app/a.go"));
  EXPECT_TRUE(repeats("lib/go.mod"));
}

TEST(LayoutTest, ProtectionCountsFromTheProjectAndStillGuardsWhatIsAbove) {
  const Tree source = TreeOf({{"conftest.py", ""},
                              {"test/app/pyproject.toml", kPackage},
                              {"test/app/check.sh", ""},
                              {"test/app/a.py", ""}});
  v1::RunRequest run;
  run.set_directory("test/app");
  run.add_protect("golden/**");
  run.add_allow("test/app/tests/free.txt");
  for (const char* word : {"sh", "check.sh", "pytest"})
    run.mutable_commands()->mutable_test()->add_words(word);
  const Project project{source, run.commands()};
  const Protection protection(project, run, {});
  for (const char* path :
       {"fixrunner.toml", "conftest.py", "golden/a", "test/app/golden/a", "test/app/check.sh",
        "test/app/pyproject.toml", "test/app/tests/a.txt"}) {
    EXPECT_TRUE(protection.Covers(path)) << path;
  }
  for (const char* path : {"test/app/a.py", "lib/b.py", "test/app/tests/free.txt"}) {
    EXPECT_FALSE(protection.Covers(path)) << path;
  }
}

TEST(LayoutTest, TestsAreNamedFromTheFolderOrFromTheRoot) {
  const Tree source = TreeOf({{"api/tests/test_a.py", ""}, {"tests/test_a.py", ""}});
  const v1::Commands commands;
  const Project project{source, commands};
  const FolderView view(project, "api");
  EXPECT_EQ(view.NameOfTests("./tests/", "api"), "api/tests");
  EXPECT_EQ(view.NameOfTests("api/tests", "api"), "api/tests");
  EXPECT_EQ(view.NameOfTests("api/tests/test_a.py::x", "api"), "tests/test_a.py::x");
}

}  // namespace
}  // namespace fixrunner::orchestrator
