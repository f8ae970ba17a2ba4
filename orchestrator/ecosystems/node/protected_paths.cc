#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/ecosystems/node/framework.h"
#include "orchestrator/ecosystems/node/manifest.h"
#include "orchestrator/ecosystems/node/source.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

// In these tables, % stands for the extensions of code.
constexpr absl::string_view kTests[] = {
    "*.{test,spec,test-d,spec-d}.%",
    "*.{snap,test.cjs.snapshot,test.mjs.snapshot,test.js.snapshot,test.ts.snapshot}",
    "*.{fixture,fixtures}.*",
    "{tap-snapshots,test-fixtures,test-data,__test__,__specs__}",
    "{setupTests,setup-tests,test-setup,testSetup,test.setup}.%",
    "{jest,vitest,mocha}{.,-}setup.%",
};
constexpr const char* kConfiguration[] = {
    "{vitest,vite,jest,ava,babel,craco}.config.*",
    "{vitest,vite,jest}.*.config.*",
    "vitest.{workspace,projects}.*",
    "jest-preset.*",
    "{.mocharc*,mocha.opts,.taprc,.nycrc*,.c8rc*,nyc.config.*,node.config.json,bunfig.toml}",
    "{.babelrc*,.swcrc,tsconfig*.json,jsconfig.json,.env.test*}",
    "package.json",
};
constexpr const char* kInstallation[] = {
    "package.json",
    "{package.json5,package.yaml,package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-lock.yaml}",
    "{bun.lock,bun.lockb,.bun-version,pnpm-workspace.yaml,.pnpmfile.*,.pnp.*,.yarn,.yarnrc*}",
    "{.npmrc,.nvmrc,.node-version,lerna.json,nx.json,turbo.json}",
};

std::string Expanded(absl::string_view glob) {
  return absl::StrReplaceAll(glob, {{"%", kJsExtensions}});
}

std::filesystem::path FolderPath(absl::string_view path) { return std::string(FolderOf(path)); }

// Where a file that configuration or a script names may well be the code under test.
bool IsAmongSources(absl::string_view path) {
  static const LazyRE2 kSources = {R"((^|/)(src|lib|bin|app)/|(^|/)(index|main|cli)\.\w+$)"};
  return HasMatch(path, *kSources);
}

// The commands of the scripts with "test" in their names, and of the scripts that those run.
std::vector<std::string> TestScripts(const PackageJson& package) {
  std::set<std::string> used;
  std::vector<std::string> commands;
  const auto use = [&](const std::string& name) {
    const std::string& command = package.Script(name);
    if (!command.empty() && used.insert(name).second) commands.push_back(command);
  };
  for (const std::string& name : package.NamesIn("scripts")) {
    if (absl::StrContains(name, "test") || name == "unit") use(name);
  }
  for (size_t next = 0; next < commands.size(); ++next) {
    const std::vector<std::string> words =
        absl::StrSplit(commands[next], absl::ByAnyChar(" ;&|'\""));
    for (const std::string& word : words) {
      // What builds the code is not part of its tests.
      if (!absl::StrContains(word, "build")) use(word);
    }
  }
  return commands;
}

// The sections of a package.json that configure test frameworks and Babel.
std::string FrameworkSettings(const PackageJson& package) {
  std::string text;
  for (const char* section : {"jest", "mocha", "ava", "tap", "babel"}) {
    if (!package.At(section).is_null()) text += package.At(section).dump(1);
  }
  return text;
}

class ProtectedGlobList {
 public:
  explicit ProtectedGlobList(const Tree& tree) : tree_(tree) {}

  void Add(absl::string_view glob) { globs_.insert(Expanded(glob)); }
  std::vector<std::string> Take() const { return {globs_.begin(), globs_.end()}; }

  // A package's own folders of tests, as against `src/spec/`.
  void AddTestFoldersOf(absl::string_view package) {
    const auto is_test = [](const auto& file) { return IsJsTestCode(file.first, file.second); };
    for (const char* name : {"spec", "specs", "e2e"}) {
      const std::string folder = PathIn(package, name);
      if (std::ranges::any_of(FilesUnder(tree_, folder), is_test)) {
        globs_.insert(GlobOfPath(folder));
      }
    }
  }

  // Setup files, transforms, environments and reporters, and the files that it is built from.
  void AddNamedByConfiguration(const std::string& path) {
    static const LazyRE2 kKey = {
        R"((?:^|[\s{,"'])(?:setupFiles\w*|global(?:Setup|Teardown)|(?:testE|e)nvironment|preset|)"
        R"((?:testR|r)unner|\w*[rR]esolver|transform|snapshotSerializers|testSequencer|reporters?|)"
        R"(testResultsProcessor|extends|plugins|presets|preload|before|after|(require|import|file|loader)))"
        R"(["']?\s*:\s*(\[[^\]]*\]|\{[^}]*\}|(?:-[^\n]*\n\s*)+|[^\n]*))"};
    static const LazyRE2 kWord = {R"([\w@.][\w@./-]*)"};
    const File* file = FindFile(tree_, path);
    if (file == nullptr || !visited_.insert(path).second) return;
    std::string text = BaseName(path) == "package.json"
                           ? FrameworkSettings(PackageJson(tree_, FolderOf(path)))
                           : std::string(file->content());
    if (path.ends_with(".toml")) absl::StrReplaceAll({{"=", ":"}}, &text);
    const auto folder = FolderPath(path);
    for (const Captures& setting : EveryMatch(text, *kKey)) {
      const std::string value = absl::StrReplaceAll(setting[2], {{"<rootDir>", "."}});
      for (const Captures& word : EveryMatch(value, *kWord)) {
        // In code, a word with no dot or slash is a variable or a package.
        if (word[0].find_first_of("./") != word[0].npos) AddModule(folder, word[0], Use::kSetup);
      }
    }
    if (!IsJsPath(path)) return;
    for (const std::string& module : JsSource(text).Modules()) {
      if (absl::StartsWith(module, ".")) AddModule(folder, module, Use::kMaybeSource);
    }
  }

  // `folder` is where the command runs.
  void AddNamedByCommand(std::filesystem::path folder, absl::string_view command) {
    static const LazyRE2 kNamed = {
        R"re((?:^|[\s;&|("'=])(?:(cd)|(-r|-c|--(?:require|import|preload|(?:experimental-)?loader|config|file|)re"
        R"re(opts|rcfile|setupFiles\w*|globalSetup|env-file|(?:test-)?reporters?|test-global-setup)))re"
        R"re(|(?:node|tsx|ts-node|(?:ba)?sh)(?:\s+--[\w=-]+)*)[\s=]+["']?([\w@.][\w@./-]*))re"};
    static const LazyRE2 kProgram = {R"((?:^|[;&|(])\s*(\./[\w./-]+))"};
    for (const Captures& found : EveryMatch(command, *kNamed)) {
      const bool is_setup = !found[2].empty() || HasSetupFlag(found[0]);
      if (found[1].empty()) {
        AddModule(folder, found[3], is_setup ? Use::kSetup : Use::kMaybeSource);
      } else {
        folder /= std::string(found[3]);
      }
    }
    for (const Captures& found : EveryMatch(command, *kProgram)) {
      AddModule(folder, found[1], Use::kMaybeSource);
    }
  }

  // A new file with a package's name, in a folder from which bare names are resolved.
  void AddShadows(const std::filesystem::path& folder, const std::vector<std::string>& packages) {
    for (const std::string& package : packages) {
      const std::string stem = (folder / package).lexically_normal().native();
      if (!Resolve(stem).empty()) continue;
      globs_.insert(GlobOfPath(stem) + Expanded(".%"));
      globs_.insert(GlobOfPath(stem) + Expanded("/index.%"));
    }
  }

 private:
  enum class Use { kSetup, kMaybeSource };

  static bool HasSetupFlag(absl::string_view words) {
    static const LazyRE2 kFlag = {R"(--(require|import|\S*loader)\s)"};
    return HasMatch(words, *kFlag);
  }

  // The files that an import of this path may mean.
  std::vector<std::string> Resolve(const std::string& path) const {
    std::vector<std::string> files;
    if (tree_.contains(path)) return {path};
    for (const std::string& stem : {std::string(absl::StripSuffix(path, ".js")), path + "/index"}) {
      for (const char* extension :
           {".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx", ".json"}) {
        if (tree_.contains(stem + extension)) files.push_back(stem + extension);
      }
    }
    return files;
  }

  void AddModule(const std::filesystem::path& folder, absl::string_view name, Use use) {
    const std::string path = (folder / std::string(name)).lexically_normal().native();
    for (const std::string& file : Resolve(path)) {
      if (use == Use::kMaybeSource && IsAmongSources(file)) continue;
      globs_.insert(GlobOfPath(file));
      // `setup.js` would be found before `setup.ts`.
      if (file != path) globs_.insert(GlobOfPath(path) + Expanded(".%"));
      if (absl::StrContains(BaseName(file), "config")) AddNamedByConfiguration(file);
    }
  }

  const Tree& tree_;
  std::set<std::string> globs_;
  std::set<std::string> visited_;
};

// The folders that `baseUrl`, `modulePaths` or `moduleDirectories` make roots for bare names.
std::vector<std::filesystem::path> ModuleRoots(const std::string& path, absl::string_view text) {
  static const LazyRE2 kSetting = {
      R"(\b(?:baseUrl|modulePaths|moduleDirectories)["']?\s*:\s*(\[[^\]]*\]|"[^"]*"))"};
  static const LazyRE2 kFolder = {R"(["'](?:<rootDir>/?)?([\w./-]*)["'])"};
  std::vector<std::filesystem::path> roots;
  for (const Captures& setting : EveryMatch(text, *kSetting)) {
    for (const Captures& folder : EveryMatch(setting[1], *kFolder)) {
      roots.push_back(FolderPath(path) / std::string(folder[1]));
    }
  }
  return roots;
}

// `fixtures` is test data, unless the sources import from it.
bool SourcesUseFixtures(const Tree& tree) {
  static constexpr absl::string_view kWord = "fixtures";
  static const LazyRE2 kTestPath = {R"((^|[-_./])(tests?|specs?|fixtures)[-_./])"};
  static const LazyRE2 kImport = {R"((require\(|from\s)\s*['"][^'"]*\bfixtures\b)"};
  return std::ranges::any_of(tree, [](const auto& entry) {
    // Looking for the word is ten times as quick as the expression.
    const absl::string_view text = entry.second.content();
    return IsJsPath(entry.first) && !text.empty() &&
           memmem(text.data(), text.size(), kWord.data(), kWord.size()) != nullptr &&
           !HasMatch(entry.first, *kTestPath) && HasMatch(text, *kImport);
  });
}

}  // namespace

bool IsJsTestCode(absl::string_view path, const File& file) {
  static const LazyRE2 kName = {
      R"((^|[-_./])(tests?|specs?|testing|e2e|helpers?)([-_./A-Z])|[a-z](Test|Spec)s?\.)"};
  static const LazyRE2 kHelperName = {R"((?i)^(test|spec)[-_.]?(util|helper)s?\.)"};
  static const LazyRE2 kFramework = {
      "vitest|@jest/globals|(node|bun):test|mocha|chai|tape?|ava|uvu"};
  static const LazyRE2 kAssert = {"(node:)?assert(/strict)?"};
  static const LazyRE2 kTest = {R"((?m)^(describe|suite|it|test)\(\s*['"`]|\bexpect\(.*\)\.to)"};
  if (!IsJsPath(path) || !HasMatch(path, *kName) || absl::StrContains(path, "node_modules/")) {
    return false;
  }
  const JsSource source(file.content());
  const bool is_helper = HasMatch(BaseName(path), *kHelperName);
  return HasMatch(source.code(), *kTest) ||
         std::ranges::any_of(source.Modules(), [&](const std::string& module) {
           return RE2::FullMatch(module, *kFramework) ||
                  (is_helper && RE2::FullMatch(module, *kAssert));
         });
}

SettingsGlobs JsSettings() {
  return {.dependencies = {std::begin(kInstallation), std::end(kInstallation)},
          .runner = {std::begin(kConfiguration), std::end(kConfiguration)}};
}

std::vector<std::string> JsProtectedGlobs(const Project& project) {
  ProtectedGlobList globs(project.tree);
  GlobSet configuration;
  for (const absl::string_view glob : kTests) globs.Add(glob);
  for (const absl::string_view glob : kConfiguration) configuration.Add(glob);
  globs.Add("/{test,tests}.%");
  if (!SourcesUseFixtures(project.tree)) globs.Add("fixtures");
  globs.AddNamedByCommand("", absl::StrJoin(project.commands.test().words(), " "));

  std::vector<std::string> packages;
  std::set<std::filesystem::path> roots;
  for (const auto& [path, file] : project.tree) {
    if (absl::StrContains(path, "node_modules/")) continue;
    if (!configuration.Matches(path)) continue;
    globs.AddNamedByConfiguration(path);
    for (const auto& root : ModuleRoots(path, file.content())) roots.insert(root);
    if (BaseName(path) != "package.json") continue;
    globs.AddTestFoldersOf(FolderOf(path));
    const PackageJson manifest(project.tree, FolderOf(path));
    for (const std::string& script : TestScripts(manifest))
      globs.AddNamedByCommand(FolderPath(path), script);
    const std::vector<std::string> tools = manifest.NamesIn("devDependencies");
    // Mocha and tape look for what --require names in the working folder first.
    globs.AddShadows(FolderPath(path), tools);
    if (path != "package.json") continue;
    packages = manifest.NamesIn("dependencies");
    packages.insert(packages.end(), tools.begin(), tools.end());
  }
  for (const std::filesystem::path& root : roots) globs.AddShadows(root, packages);
  return globs.Take();
}

}  // namespace fixrunner::orchestrator
