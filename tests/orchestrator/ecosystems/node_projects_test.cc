#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/ecosystems/node/toolchain_pins.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
using ::testing::UnorderedElementsAre;
using NodeFiles = std::map<std::string, std::string>;

Tree NodeTree(const NodeFiles& files) {
  Tree tree;
  for (const auto& [path, text] : files) tree.emplace(path, File(text));
  tree.emplace("package.json", File("{}"));
  return tree;
}

std::string NodeTestOf(const NodeFiles& files) {
  return absl::StrJoin(DetectCommands(NodeTree(files)).test().words(), " ");
}

InstallSetup NodeSetupOf(const NodeFiles& files, const std::string& as_of = "") {
  const Tree tree = NodeTree(files);
  v1::RunRequest run;
  *run.mutable_commands() = DetectCommands(tree);
  run.set_as_of(as_of);
  return PlanInstall(tree, run.commands().install(), run).setup;
}

// The packages that would be fetched on a machine that has this version of each manager.
std::string FetchedFor(const NodeFiles& files, const std::string& machine) {
  Words packages;
  for (const Words& command : NodeSetupOf(files).before) {
    if (command[0] != "fixrunner-fetch-manager" ||
        ::testing::Value(machine, ::testing::ContainsRegex(command[2]))) {
      continue;
    }
    packages.insert(packages.end(), command.begin() + 3, command.end());
  }
  return absl::StrJoin(packages, " ");
}

TEST(NodeManagerTest, TheVersionThatIsNamedIsFetchedUnlessTheMachineHasIt) {
  for (const auto& [manifest, fitting, other, fetched] : std::vector<std::array<std::string, 4>>{
           {R"("packageManager": "pnpm@8.1.0+sha512.ab")", "8.1.0", "8.1.01", "pnpm@8.1.0"},
           {R"("packageManager": "npm@9.8.1")", "9.8.1", "11.0.0", "npm@9.8.1"},
           {R"("packageManager": "yarn@1.22.19")", "1.22.19", "1.22.22", "yarn@1.22.19"},
           {R"("packageManager": "yarn@3.8.4")", "3.8.4", "1.22.22",
            "@yarnpkg/cli-dist@3.8.4 @yarnpkg/cli-dist@3"},
           {R"("packageManager": "bun@1.2.3")", "1.2.3", "", "bun@1.2.3"},
           {R"("devEngines": {"packageManager": {"name": "pnpm", "version": "^10.0.0"}})", "10.4.0",
            "11.0.0", "pnpm@^10.0.0"},
           {R"("devEngines": {"packageManager": [{"name": "npm", "version": ">=10"}]})", "11.1.0",
            "9.0.0", "npm@10"},
           {R"("workspaces": [])", "10.0.0", "6.14.0", "npm@8"},
           {R"("scripts": {"test": "npm run x", "x": "bun test"})", "1.0.0", "", "bun@1"}}) {
    const NodeFiles files = {{"package.json", absl::StrCat("{", manifest, "}")}};
    EXPECT_EQ(FetchedFor(files, fitting), "") << manifest;
    EXPECT_EQ(FetchedFor(files, other), fetched) << manifest;
  }
}

TEST(NodeManagerTest, ALockfilesFormatDecidesWhereNoVersionIsNamed) {
  for (const auto& [path, text, fitting, other, fetched] : std::vector<std::array<std::string, 5>>{
           {"pnpm-lock.yaml", "lockfileVersion: 5.4", "7.33.0", "9.0.0", "pnpm@7"},
           {"pnpm-lock.yaml", "lockfileVersion: '6.0'", "8.6.0", "9.0.0", "pnpm@8"},
           {"pnpm-lock.yaml", "lockfileVersion: '9.0'", "10.1.0", "8.0.0", "pnpm@9"},
           {"pnpm-workspace.yaml", "onlyBuiltDependencies: []", "11.0.0", "9.0.0", "pnpm@10"},
           {"yarn.lock", "# yarn lockfile v1", "1.22.0", "4.0.0", "yarn@1"},
           {"yarn.lock", "__metadata:\n  version: 6", "3.6.0", "1.22.0", "@yarnpkg/cli-dist@3"},
           {"yarn.lock", "__metadata:\n  version: 8", "4.1.0", "3.6.0", "@yarnpkg/cli-dist@4"},
           {"bun.lock", "{}", "1.10.0", "1.1.0", "bun@1"},
           {"package-lock.json", R"({"lockfileVersion": 3})", "7.0.0", "6.14.0", "npm@8"}}) {
    EXPECT_EQ(FetchedFor({{path, text}}, fitting), "") << text;
    EXPECT_EQ(FetchedFor({{path, text}}, other), fetched) << text;
  }
}

TEST(NodeManagerTest, AnOpenRangeDoesNotOverruleTheLockfile) {
  EXPECT_EQ(FetchedFor({{"package.json", R"({"engines": {"pnpm": ">=8"}})"},
                        {"pnpm-lock.yaml", "lockfileVersion: '6.0'"}},
                       "10.0.0"),
            "pnpm@8");
}

TEST(NodeManagerTest, AnyYarnWillDoForARepositoryThatHasItsOwn) {
  const NodeFiles files = {{"package.json", R"({"packageManager": "yarn@4.1.0"})"},
                           {".yarnrc.yml", "yarnPath: .yarn/releases/y.cjs"},
                           {".yarn/releases/y.cjs", ""}};
  EXPECT_EQ(FetchedFor(files, "1.22.22"), "");
  EXPECT_EQ(FetchedFor(files, ""), "yarn@1");
}

TEST(NodeManagerTest, APlainNpmProjectNeedsNoOtherCommand) {
  EXPECT_THAT(
      NodeSetupOf({{"package.json", R"({"scripts": {"test": "jest --target bun"}})"}}).before,
      IsEmpty());
}

TEST(NodeVersionTest, ItIsOneThatTheProjectsToolsRunOn) {
  const auto wanted = [](const NodeFiles& files) {
    const Tree tree = NodeTree(files);
    return NodeToolchains(tree, DetectCommands(tree)).front().version();
  };
  const std::string manifest = R"({"devDependencies": {"@a/b": "1"}})";
  EXPECT_EQ(wanted({{"package.json",
                     R"({"packageManager": "pnpm@11.3.0", "engines": {"node": "^12 || >=14"}})"}}),
            "^12 >=22.13 || >=14 >=22.13");
  EXPECT_EQ(wanted({{"package.json", manifest}, {"package-lock.json", R"({"packages": {
                       "node_modules/@a/b": {"engines": {"node": "^22.12.0 || >=24"}},
                       "node_modules/c": {"engines": {"node": ">=24"}}}})"}}),
            ">=22.12");
  EXPECT_EQ(
      wanted({{"package.json", manifest},
              {"pnpm-lock.yaml",
               "packages:\n  '@a/b@1.0.0':\n    resolution: {}\n    engines: {node: '>=24'}\n"}}),
      ">=24.0");
}

TEST(NodeDateTest, AnInstallIsDatedOnlyIfItsManagerCanKeepToADate) {
  const auto naming = [](const std::string& manager) {
    return NodeSetupOf({{"package.json", absl::StrCat(R"({"packageManager": ")", manager, "\"}")}},
                       "2023-05-31");
  };
  EXPECT_THAT(naming("npm@10.0.0").install_environment,
              UnorderedElementsAre(Pair("npm_config_before", "2023-05-31")));
  for (const char* manager :
       {"npm@10.0.0", "pnpm@10.16.0", "pnpm@11.0.0", "yarn@4.10.1", "bun@1.3.0"}) {
    EXPECT_TRUE(naming(manager).dated) << manager;
  }
  for (const char* manager : {"pnpm@10.15.0", "yarn@1.22.22", "yarn@4.9.0", "bun@1.2.0"}) {
    EXPECT_FALSE(naming(manager).dated) << manager;
  }
  EXPECT_TRUE(NodeSetupOf({{"yarn.lock", ""}}, "2023-05-31").dated);
}

TEST(NodeTestCommandTest, AuditsAreLeftOutAndAllElseIsKept) {
  for (const auto& [scripts, command] : NodeFiles{
           {R"("pretest": "eslint .", "test": "npm run only", "only": "tape",
               "posttest": "npx npm@'>=10.2' audit --production")",
            "sh -c npm run pretest && npm run only"},
           {R"("test": "xo && ava && npm run -s safe", "safe": "aud --production")",
            "sh -c xo && ava"},
           {R"("test": "xo && ava audit", "posttest": "tsd", "other": "npm audit")", "npm test"},
           {R"("test": "ava", "posttest": "npm audit || true")", "npm test"},
           {R"("test:unit": "jest")", "npm run test:unit"}}) {
    EXPECT_EQ(NodeTestOf({{"package.json", absl::StrCat(R"({"scripts": {)", scripts, "}}")}}),
              command);
  }
}

TEST(NodeTestCommandTest, TheBuildComesFirstOnlyIfTheTestsLoadWhatItMakes) {
  const std::string start = R"({"name": "app", "main": "dist/a.js", "scripts": {"build": "tsc", )";
  const std::string plain = start + R"("test": "mocha"}})";
  for (const char* module : {"../dist/a.js", "..", "app"}) {
    const std::string test = absl::StrCat("require('", module, "');");
    EXPECT_EQ(NodeTestOf({{"package.json", plain}, {"test/a.js", test}}),
              "sh -c npm run build && npm test");
    EXPECT_EQ(NodeTestOf({{"package.json", plain}, {"test/a.js", test}, {"dist/a.js", ""}}),
              "npm test");
    for (const char* rest :
         {R"("test": "mocha", "pretest": "npm run build"}})",
          R"("test": "mocha", "prepare": "tsc"}})", R"("test": "tsc && mocha"}})"}) {
      EXPECT_EQ(NodeTestOf({{"package.json", start + rest}, {"test/a.js", test}}), "npm test");
    }
  }
  EXPECT_EQ(NodeTestOf({{"package.json", plain}, {"test/a.ts", "import '../src/a';"}}), "npm test");
  EXPECT_EQ(NodeTestOf({{"package.json", plain},
                        {"test/a.ts", "import 'app';"},
                        {"vitest.config.ts", "alias: { app: './src' }"}}),
            "npm test");
  EXPECT_THAT(NodeTestOf({{"package.json", start + R"("test": "mocha dist/test/*.js"}})"}}),
              HasSubstr("run build"));
}

TEST(NodeTestCommandTest, APackageWithNoEntryIsBuiltOnlyForAnImportOfItsOutput) {
  const auto command_for = [](const std::string& test) {
    return NodeTestOf({{"package.json", R"({"scripts": {"build": "tsc", "test": "mocha"}})"},
                       {"test/a.js", test}});
  };
  for (const char* test : {"require('../dist')", R"(import "../out")", "import('./../lib/a.js')"}) {
    EXPECT_EQ(command_for(test), "sh -c npm run build && npm test") << test;
  }
  for (const char* test : {"// require('../dist')", "require('./dist')", "require('other/dist')"}) {
    EXPECT_EQ(command_for(test), "npm test") << test;
  }
}

TEST(NodeTestCommandTest, AWorkspaceRunsItsMembersTestsAfterTheBuildsThatTheyNeed) {
  const std::string built = R"("main": "dist/i.js", "scripts": {"build": "tsc"}})";
  NodeFiles files = {{"package.json", R"({"workspaces": ["p/*", "!p/old"]})"},
                     {"p/app/package.json",
                      R"({"name": "app", "dependencies": {"b": "*"}, "scripts": {"test": "t"}})"},
                     {"p/b/package.json", R"({"name": "b", "dependencies": {"c": "*"}, )" + built},
                     {"p/c/package.json", R"({"name": "c", )" + built},
                     {"p/docs/package.json", R"({"name": "docs", )" + built},
                     {"p/old/package.json", R"({"scripts": {"test": "echo no test specified"}})"}};
  EXPECT_EQ(NodeTestOf(files),
            "sh -c npm run build --workspace p/c && npm run build --workspace p/b && "
            "npm test --workspaces --if-present");

  files["p/b/dist/i.js"] = files["p/c/dist/i.js"] = "";
  files["package.json"] = "{}";
  files["pnpm-workspace.yaml"] = "packages:\n  # All\n  - 'p/*'\n  - \"!p/old\"\n";
  EXPECT_EQ(NodeTestOf(files), "pnpm --no-bail --recursive run test");
  files["pnpm-workspace.yaml"] = "packages: [p/**]\n";
  EXPECT_EQ(NodeTestOf(files), "pnpm --no-bail --filter ./p/app run test");
}

TEST(NodeTestCommandTest, BunRunsTheScriptOrElseItsOwnRunner) {
  EXPECT_EQ(NodeTestOf({{"bun.lock", ""}, {"package.json", R"({"scripts": {"test": "vitest"}})"}}),
            "bun run test");
  EXPECT_EQ(NodeTestOf({{"bun.lockb", ""}, {"a.test.ts", ""}}), "bun test");
}

}  // namespace
}  // namespace fixrunner::orchestrator
