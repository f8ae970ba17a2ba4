#include "orchestrator/ecosystems/detection.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::Key;

const std::string kPackage = R"({"scripts": {"test": "t"}, "devDependencies": {"a": "^1"}})";
const std::string kLockfile = R"({"packages": {"": {"devDependencies": {"a": "^1"}}}})";

v1::Argv ArgvOf(const std::string& command) {
  v1::Argv argv;
  for (const absl::string_view word : absl::StrSplit(command, ' ', absl::SkipEmpty())) {
    argv.add_words(std::string(word));
  }
  return argv;
}

std::string Text(const v1::Argv& argv) { return absl::StrJoin(argv.words(), " "); }
std::string InstallOf(const Tree& tree) { return Text(DetectCommands(tree).install()); }
std::string AllOf(const Tree& tree) {
  const v1::Commands commands = DetectCommands(tree);
  return Text(commands.install()) + "; " + Text(commands.test()) + "; " + Text(commands.build());
}

InstallPlan PlanOf(const Tree& tree) { return PlanInstall(tree, DetectCommands(tree).install()); }
Tree With(const Tree& tree, const std::string& path, const std::string& content) {
  return WithChange(tree, {{path, File(content)}});
}
bool RepeatsAfter(const Tree& tree, const std::string& path, const std::string& content = "new") {
  return MustRepeatInstall(tree, With(tree, path, content), DetectCommands(tree).install());
}

TEST(DetectTest, FindsNothingInAnUnknownProject) {
  EXPECT_EQ(DetectCommands(TreeOf({{"Makefile", ""}, {"a/package.json", "{}"}})).ByteSizeLong(), 0);
}

TEST(DetectTest, TheProjectWithTestsWinsUnlessTheUserNamesAnother) {
  const Tree tree = TreeOf({{"package.json", "{}"}, {"go.mod", ""}, {"test_a.py", ""}});
  EXPECT_EQ(InstallOf(tree), "go mod download");
  EXPECT_EQ(Text(DetectCommands(tree, ArgvOf("pytest -x")).install()), "uv pip install pytest");
  EXPECT_EQ(InstallOf(TreeOf({{"Cargo.toml", ""}, {"ci/test_a.py", ""}})), "cargo fetch");
}

TEST(DetectTest, EcosystemsAreAskedInAFixedOrder) {
  Tree tree = TreeOf({{"package.json", kPackage},
                      {"go.mod", ""},
                      {"setup.py", ""},
                      {"test_a.py", ""},
                      {"Cargo.toml", ""}});
  for (const auto& [manifest, program] : {std::pair{"package.json", "npm"},
                                          {"go.mod", "go"},
                                          {"setup.py", "python3"},
                                          {"Cargo.toml", "cargo"}}) {
    EXPECT_EQ(DetectCommands(tree).test().words(0), program);
    tree.erase(manifest);
  }
}

TEST(DetectTest, LooseTestsCountIfTheCommandOrNothingElseIsFound) {
  const Tree crate = TreeOf({{"Cargo.toml", ""}, {"test_a.py", ""}});
  EXPECT_EQ(Text(DetectCommands(crate, ArgvOf("pytest")).install()), "uv pip install pytest");
  EXPECT_EQ(InstallOf(TreeOf({{"package.json", "{}"}, {"test_a.py", ""}})),
            "uv pip install pytest");
}

TEST(DetectTest, ListsTheKindsThatItKnows) {
  EXPECT_EQ(RecognisedKinds(), "npm, pnpm, yarn, Bun, Python, Go, Cargo, Maven, Gradle and CMake");
}

TEST(DetectNodeTest, FindsOnlyTheScriptsThatExist) {
  EXPECT_EQ(AllOf(TreeOf({{"package.json",
                           "\xEF\xBB\xBF"
                           R"({"scripts": {"test": "t", "build": "b"}})"}})),
            "npm install; npm test; npm run build");
  EXPECT_EQ(
      AllOf(TreeOf({{"package.json",
                     R"({"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}})"}})),
      "npm install; ; ");
}

TEST(DetectNodeTest, LeavesItToNpmToExplainAMalformedManifest) {
  for (const char* text :
       {"{", "[]", R"({"scripts": 1, "dependencies": [[2]], "workspaces": 3})"}) {
    const Tree tree = TreeOf({{"package.json", text}, {"package-lock.json", kLockfile}});
    EXPECT_EQ(InstallOf(tree), "npm install");
    EXPECT_EQ(PlanOf(tree).inputs, tree);
  }
}

TEST(DetectNodeTest, UsesCiOnlyWithALockfileThatIsCurrent) {
  const Tree tree = TreeOf({{"package.json", kPackage}, {"package-lock.json", kLockfile}});
  EXPECT_EQ(InstallOf(tree), "npm ci --prefer-offline");
  EXPECT_EQ(InstallOf(With(tree, "package.json", R"({"devDependencies": {"a": "^2"}})")),
            "npm install");
  EXPECT_EQ(InstallOf(With(tree, "package.json", "{}")), "npm install");
  EXPECT_EQ(InstallOf(With(tree, "package-lock.json", R"({"lockfileVersion": 1})")),
            "npm install --legacy-peer-deps");
}

TEST(DetectNodeTest, KnowsThePackageManagerByItsLockfileOrName) {
  const Tree tree = TreeOf({{"package.json", kPackage}});
  EXPECT_EQ(AllOf(With(tree, "pnpm-lock.yaml", "")),
            "pnpm install --no-frozen-lockfile; pnpm test; ");
  EXPECT_EQ(AllOf(With(tree, "yarn.lock", "")),
            "yarn install --non-interactive --ignore-engines; yarn test; ");
  EXPECT_EQ(InstallOf(With(tree, "yarn.lock", "__metadata:\n")), "yarn install --no-immutable");
  EXPECT_EQ(InstallOf(TreeOf({{"package.json", R"({"packageManager": "yarn@4.1.0"})"},
                              {"package-lock.json", ""}})),
            "yarn install --no-immutable");
}

TEST(DetectNodeTest, TakesTheManagerThatIsNamedWhereThereIsNoLockfile) {
  EXPECT_EQ(InstallOf(TreeOf({{"package.json", R"({"packageManager": "pnpm@8.15.9"})"}})),
            "pnpm install --no-frozen-lockfile");
  EXPECT_EQ(InstallOf(TreeOf(
                {{"package.json", R"({"packageManager": "yarn@4.1.0", "workspaces": ["a"]})"}})),
            "yarn install --no-immutable");
}

TEST(DetectGoTest, FitsTheInstallToTheModule) {
  const Tree tree = TreeOf({{"go.mod", "module m\nrequire a v1.0.0\n"}});
  EXPECT_EQ(AllOf(With(tree, "go.sum", "")), "go mod download; go test ./...; go build ./...");
  EXPECT_EQ(InstallOf(tree), "go mod tidy");
  EXPECT_EQ(InstallOf(With(tree, "vendor/modules.txt", "")), "go list -m");
  EXPECT_EQ(Text(DetectCommands(TreeOf({{"go.work", "use ./a\nuse (\n\t./b/\r\n)\n"}})).test()),
            "go test ./a/... ./b/...");
}

TEST(DetectCargoTest, TestsEveryCrateOfAWorkspace) {
  EXPECT_EQ(AllOf(TreeOf({{"Cargo.toml", "[workspace]\n"}})),
            "cargo fetch; cargo test --no-fail-fast --workspace; cargo build --workspace");
}

TEST(PlanTest, AnUnknownCommandGetsTheCautiousPlan) {
  const Tree tree =
      TreeOf({{"package.json", kPackage}, {"package-lock.json", kLockfile}, {"a.js", ""}});
  for (const char* command :
       {"make", "npm", "npm run setup", "npm install ./lib", "npm ci --prefix=app"}) {
    const InstallPlan plan = PlanInstall(tree, ArgvOf(command));
    EXPECT_EQ(plan.inputs, tree) << command;
    EXPECT_TRUE(plan.builds_from_sources);
    EXPECT_FALSE(plan.pinned);
  }
}

TEST(PlanTest, NothingIsRepeatedWithoutAnInstallOrAChange) {
  const Tree tree = TreeOf({{"a", ""}});
  EXPECT_FALSE(MustRepeatInstall(tree, {}, ArgvOf("")));
  EXPECT_FALSE(MustRepeatInstall(tree, tree, ArgvOf("make")));
}

TEST(PlanNodeTest, APlainInstallSeesOnlyManifests) {
  const Tree tree = TreeOf({{"package.json", R"({"scripts": {"prepare": "husky"}, "bin": "a.js"})"},
                            {".yarnrc.yml", "yarnPath: .yarn/releases/yarn.cjs"},
                            {".yarn/releases/yarn.cjs", ""},
                            {"a.js", ""},
                            {"example/package.json", "{}"}});
  EXPECT_THAT(PlanOf(tree).inputs,
              ElementsAre(Key(".yarn/releases/yarn.cjs"), Key(".yarnrc.yml"), Key("package.json")));
  EXPECT_FALSE(PlanOf(tree).pinned);
  EXPECT_TRUE(PlanOf(With(tree, "yarn.lock", "")).pinned);
  EXPECT_FALSE(RepeatsAfter(tree, "a.js"));
  EXPECT_TRUE(RepeatsAfter(tree, "package.json", kPackage));
  EXPECT_TRUE(RepeatsAfter(tree, ".npmrc"));
}

TEST(PlanNodeTest, WhateverReadsSourcesGetsThemAllAndIsRepeated) {
  const Tree plain = TreeOf({{"package.json", R"({"workspaces": ["*"]})"}, {"a.js", ""}});
  for (const auto& [path, content] : std::vector<std::pair<std::string, std::string>>{
           {"package.json", R"({"scripts": {"prepare": "tsc"}})"},
           {"package.json", R"({"dependencies": {"a": "file:lib"}})"},
           {"package.json", R"({"devDependencies": {"a": "./lib"}})"},
           {"package.json", R"({"overrides": {"a": {"b": "vendor/b.tgz"}}})"},
           {"package.json", R"({"pnpm": {"patchedDependencies": {}}})"},
           {"package.json", R"({"dependencies": {"@prisma/client": "5"}})"},
           {"lib/package.json", R"({"scripts": {"postinstall": "make"}})"},
           {"binding.gyp", ""},
           {".pnpmfile.cjs", ""},
           {".npmrc", "cafile=ca.pem"},
           {".yarnrc.yml", "yarnPath: \"./tools/yarn.js\""}}) {
    const Tree tree = With(plain, path, content);
    EXPECT_EQ(PlanOf(tree).inputs, tree) << path << content;
    EXPECT_TRUE(RepeatsAfter(tree, "a.js")) << path << content;
  }
  const Tree linked = WithChange(plain, {{"package.json", Symlink("a.js")}});
  EXPECT_EQ(PlanOf(linked).inputs, linked);
}

TEST(PlanNodeTest, AWorkspaceNeedsItsMembersManifestsAndPrograms) {
  Tree tree = TreeOf(
      {{"package.json", R"({"workspaces": ["*"]})"}, {"a/package.json", "{}"}, {"a/cli.js", ""}});
  EXPECT_THAT(PlanOf(tree).inputs, ElementsAre(Key("a/package.json"), Key("package.json")));
  tree = With(tree, "a/package.json", R"({"bin": "./cli.js"})");
  EXPECT_EQ(PlanOf(tree).inputs, tree);
  EXPECT_TRUE(RepeatsAfter(tree, "a/cli.js"));
  EXPECT_FALSE(RepeatsAfter(tree, "a/lib.js"));
}

TEST(PlanCompiledTest, DownloadsWithoutSourcesAndThenPrecompiles) {
  const InstallPlan go = PlanOf(TreeOf({{"go.mod", "module m"}, {"a.go", "code"}}));
  EXPECT_EQ(go.inputs, TreeOf({{"go.mod", "module m"}}));
  EXPECT_EQ(Text(go.precompile), "go test -exec=true ./...");
  const Tree crate =
      TreeOf({{"Cargo.toml", "[package]"}, {"src/lib.rs", "code"}, {"src/a.rs", "code"}});
  EXPECT_EQ(PlanOf(crate).inputs, TreeOf({{"Cargo.toml", "[package]"}, {"src/lib.rs", ""}}));
  EXPECT_EQ(Text(PlanOf(crate).precompile), "cargo test --no-run");
  EXPECT_FALSE(RepeatsAfter(crate, "src/lib.rs"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
