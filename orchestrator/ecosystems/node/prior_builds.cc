#include "orchestrator/ecosystems/node/prior_builds.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/node/source.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

constexpr absl::string_view kOutputFolders =
    "dist distribution lib build built out esm cjs es umd compiled target";

std::string Normalised(absl::string_view folder, absl::string_view path) {
  const std::string whole =
      (std::filesystem::path(std::string(folder)) / std::string(path)).lexically_normal();
  return whole == "." || whole == "./" ? "" : std::string(absl::StripSuffix(whole, "/"));
}

bool IsRunnable(absl::string_view path) {
  static const LazyRE2 kTypes = {R"(\.d\.[cm]?ts$)"};
  return IsJsPath(path) && !HasMatch(path, *kTypes);
}

// Whether the package names files for its importers, and has none of them.
bool LacksEntry(const Tree& tree, const PackageJson& package) {
  const nlohmann::json& exports = package.At("exports");
  std::vector<const nlohmann::json*> pending = {&package.At("main"),
                                                exports.contains(".") ? &exports["."] : &exports};
  bool names_one = false;
  while (!pending.empty()) {
    const nlohmann::json& value = *pending.back();
    pending.pop_back();
    if (value.is_structured()) {
      for (const nlohmann::json& inner : value) pending.push_back(&inner);
    } else if (value.is_string()) {
      const std::string path = Normalised(package.folder(), value.get<std::string>());
      for (const char* ending : {"", ".js", "/index.js", ".ts", "/index.ts"}) {
        if (IsRunnable(path + ending) && tree.contains(path + ending)) return false;
      }
      names_one |= !absl::StrContains(path, "*") && !absl::EndsWith(path, ".json");
    }
  }
  return names_one;
}

class BuildFinder {
 public:
  BuildFinder(const Tree& tree, const PackageJson& root, const std::vector<PackageJson>& members)
      : tree_(tree), root_(root) {
    static const LazyRE2 kSettings = {R"((^|/)(vitest|vite|jest)\.[^/]*$)"};
    for (const auto& [path, file] : tree) {
      if (HasMatch(path, *kSettings)) absl::StrAppend(&settings_, file.content());
    }
    packages_.push_back(&root);
    for (const PackageJson& member : members) packages_.push_back(&member);
    for (const PackageJson* package : packages_) {
      absl::StrAppend(&settings_, package->At("jest").dump(), package->Script("test"));
      by_folder_.emplace(package->folder(), package);
    }
  }

  std::vector<const PackageJson*> Find() && {
    run_at_root_.emplace_back("test");
    for (const PackageJson* package : packages_) {
      const bool is_tested = !package->Script("test").empty() || !root_.Script("test").empty();
      if (!is_tested || !HasTests(*package)) continue;
      AddDependenciesOf(*package);
      if (TestsLoadOutput(*package)) Add(*package);
    }
    return Builders();
  }

  std::vector<const PackageJson*> FindFor(const PackageJson& member) && {
    AddDependenciesOf(member);
    if (TestsLoadOutput(member)) Add(member);
    std::erase(order_, &member);
    return Builders();
  }

 private:
  // The root's script builds the others too.
  std::vector<const PackageJson*> Builders() const {
    return needs_root_ ? std::vector{&root_} : order_;
  }

  static bool IsTestFile(absl::string_view path) {
    static const LazyRE2 kTest = {R"((^|/)(tests?|__tests__|specs?)[/.]|\.(test|spec)\.)"};
    static const LazyRE2 kData = {R"((^|/)(_*fixtures?_*|examples?|node_modules)/)"};
    return IsJsPath(path) && HasMatch(path, *kTest) && !HasMatch(path, *kData);
  }

  bool AnyTestOf(const PackageJson& package, const auto& predicate) const {
    return std::ranges::any_of(FilesUnder(tree_, package.folder()), [&](const auto& entry) {
      const auto& [path, file] = entry;
      return IsTestFile(path) && OwnerOf(path) == &package && predicate(path, file);
    });
  }

  bool HasTests(const PackageJson& package) const {
    return !package.Script("test").empty() ||
           AnyTestOf(package, [](const std::string&, const File&) { return true; });
  }

  const PackageJson* OwnerOf(absl::string_view path) const {
    for (absl::string_view folder = FolderOf(path); !folder.empty(); folder = FolderOf(folder)) {
      if (const auto found = by_folder_.find(folder); found != by_folder_.end())
        return found->second;
    }
    return &root_;
  }

  // Whether importing it by name fails until it is built.
  bool IsMissingByName(const PackageJson& package) {
    const std::string scope = package.name().substr(0, package.name().find('/'));
    return !scope.empty() && LacksEntry(tree_, package) && !IsLedToSources(scope);
  }

  // By the tests' settings. A workspace has many members in few scopes.
  bool IsLedToSources(const std::string& scope) {
    const auto [known, is_new] = led_to_sources_.try_emplace(scope);
    if (!is_new) return known->second;
    const RE2 redirect(
        absl::StrCat(
            R"((?s)conditions|(?i:tsconfig-?paths)|pathsToModuleName|(alias|moduleNameMapper).{0,400}?)",
            RE2::QuoteMeta(scope)),
        RE2::Latin1);
    return known->second = HasMatch(settings_, redirect);
  }

  bool IsMissingOutput(const PackageJson& package, absl::string_view path) const {
    if (!package.folder().empty() && !absl::ConsumePrefix(&path, package.folder() + "/")) {
      return false;
    }
    const absl::string_view top = path.substr(0, path.find('/'));
    return IsAmong(top, kOutputFolders) &&
           std::ranges::none_of(FilesUnder(tree_, PathIn(package.folder(), top)), IsRunnable,
                                &Tree::value_type::first);
  }

  bool TestsLoadOutput(const PackageJson& package) {
    static const LazyRE2 kTestsInScript = {R"([\s"']([\w./]+/[\w./*-]*(?:test|spec)[\w./*-]*))"};
    if (package.Script("build").empty() && root_.Script("build").empty()) return false;
    for (const Captures& named : EveryMatch(package.Script("test"), *kTestsInScript)) {
      if (IsMissingOutput(package, Normalised(package.folder(), named[1]))) return true;
    }
    const bool lacks_entry = LacksEntry(tree_, package);
    const bool is_missing_by_name = IsMissingByName(package);
    // A search for what such an import must spell is many times faster than listing imports.
    const RE2 mention(absl::StrCat("/(", absl::StrReplaceAll(kOutputFolders, {{" ", "|"}}),
                                   R"()[/'"])", lacks_entry ? R"(|['"]\.)" : "",
                                   is_missing_by_name ? "|" + RE2::QuoteMeta(package.name()) : ""),
                      RE2::Latin1);
    return AnyTestOf(package, [&](const std::string& path, const File& file) {
      if (!HasMatch(file.content(), mention)) return false;
      return std::ranges::any_of(JsSource(file.content()).Modules(), [&](const std::string& name) {
        if (!name.starts_with('.')) {
          return is_missing_by_name && (name + "/").starts_with(package.name() + "/");
        }
        const std::string target = Normalised(FolderOf(path), name);
        return target == package.folder() ? lacks_entry : IsMissingOutput(package, target);
      });
    });
  }

  void AddDependenciesOf(const PackageJson& package) {
    if (!visited_.insert(&package).second) return;
    for (const PackageJson* other : packages_) {
      if (other == &package || !package.DependsOn(other->name())) continue;
      AddDependenciesOf(*other);
      if (IsMissingByName(*other)) Add(*other);
    }
  }

  // Whether one of these scripts leads to a part of the build.
  static bool Builds(const PackageJson& package, const Words& scripts) {
    static const LazyRE2 kBuilder = {R"(\b(turbo|nx|wireit)\b|\b(run|pnpm|yarn)\b[^&|;]* build\b)"};
    return std::ranges::any_of(package.ScriptsBehind(scripts), [&](const auto& script) {
      const std::string& build = package.Script("build");
      return script.first == "build" || HasMatch(script.second, *kBuilder) ||
             (!build.empty() && absl::StrContains(script.second + " &", build + " &"));
    });
  }

  void Add(const PackageJson& package) {
    if (!weighed_.insert(&package).second) return;
    if (Builds(root_, run_at_root_) || Builds(package, InstallScriptNames())) return;
    const bool has_own = !package.Script("build").empty();
    const PackageJson* builder = has_own ? &package : &root_;
    if (builder->Script("build").empty() || std::ranges::count(order_, builder) > 0) return;
    needs_root_ |= !has_own;
    order_.push_back(builder);
  }

  const Tree& tree_;
  const PackageJson& root_;
  // The root's scripts that run in any case.
  Words run_at_root_ = InstallScriptNames();
  std::vector<const PackageJson*> packages_;
  std::map<absl::string_view, const PackageJson*> by_folder_;
  // All that may say where the tests find a package.
  std::string settings_;
  std::map<std::string, bool> led_to_sources_;
  std::set<const PackageJson*> visited_;
  std::set<const PackageJson*> weighed_;
  std::vector<const PackageJson*> order_;
  // A member is left to the root's script.
  bool needs_root_ = false;
};

}  // namespace

std::vector<const PackageJson*> BuiltBeforeTests(const Tree& tree, const PackageJson& root,
                                                 const std::vector<PackageJson>& members) {
  return BuildFinder(tree, root, members).Find();
}

std::vector<const PackageJson*> BuiltBeforeTestsOf(const PackageJson& tested, const Tree& tree,
                                                   const PackageJson& root,
                                                   const std::vector<PackageJson>& members) {
  return BuildFinder(tree, root, members).FindFor(tested);
}

}  // namespace fixrunner::orchestrator
