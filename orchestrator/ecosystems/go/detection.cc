#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/go/toolchain_pins.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// The folders that go.work uses, less the root and those outside the tree.
Words WorkspaceMembers(const Tree& tree) {
  static const LazyRE2 kUse = {R"((?m)^\s*use\s*(\([^)]*\)|.*))"};
  static const LazyRE2 kWord = {R"(//.*|[^\s"()]+)"};
  Words members;
  for (const Captures& use : EveryMatch(TextOf(tree, "go.work"), *kUse)) {
    for (const Captures& word : EveryMatch(use[1], *kWord)) {
      const absl::string_view folder = absl::StripSuffix(absl::StripPrefix(word[0], "./"), "/");
      if (!folder.empty() && folder != "." && folder[0] != '/' && !absl::StartsWith(folder, "..")) {
        members.emplace_back(folder);
      }
    }
  }
  return members;
}

// `./...` stops at the edge of a module, and matches nothing at a root that is none.
Words PackagePatterns(const Tree& tree) {
  Words patterns;
  if (tree.contains("go.mod")) patterns.push_back("./...");
  for (const std::string& member : WorkspaceMembers(tree)) {
    patterns.push_back(absl::StrCat("./", member, "/..."));
  }
  return patterns;
}

Words OnAllPackages(Words command, const Tree& tree) {
  const Words patterns = PackagePatterns(tree);
  command.insert(command.end(), patterns.begin(), patterns.end());
  return command;
}

// There is nothing to download but the toolchain that go.mod may ask for, which any command gets.
Words InstallWhenVendored() { return {"go", "list", "-m"}; }

Words InstallOf(const Tree& tree) {
  if (tree.contains("vendor/modules.txt")) return InstallWhenVendored();
  // `go mod download` does not write the sums that a build insists on.
  if (!tree.contains("go.sum") && HasMatch(TextOf(tree, "go.mod"), R"((?m)^\s*require\b)")) {
    return {"go", "mod", "tidy"};
  }
  return {"go", "mod", "download"};
}

std::optional<ProjectCommands> DetectGo(const Tree& tree) {
  if (PackagePatterns(tree).empty()) return std::nullopt;
  return ProjectCommands{.install = InstallOf(tree),
                         .test = OnAllPackages({"go", "test"}, tree),
                         .build = OnAllPackages({"go", "build"}, tree)};
}

std::optional<InstallNeeds> NeedsOfGo(const Tree& tree, const Words& install) {
  // Tidying follows the sources' imports.
  const bool tidies = install == Words{"go", "mod", "tidy"};
  if (!tidies && install != Words{"go", "mod", "download"} && install != InstallWhenVendored()) {
    return std::nullopt;
  }
  return InstallNeeds{
      .manifests = FilesMatching(tree, R"((.*/)?go\.(mod|sum|work|work\.sum)|vendor/modules\.txt)"),
      .sources = tidies ? SourceUse::kBuilds : SourceUse::kNone,
      // go.mod names exact versions.
      .pinned = !tidies,
      // With -exec, neither a test nor an init function runs.
      .precompile = OnAllPackages({"go", "test", "-exec=true"}, tree)};
}

// By hand, `go` fetches a nested module's dependencies when it gets there. Tests have no network,
// so those are fetched now if they may be wanted. One that is broken is left to fail later.
void FetchNestedModules(const InstallRequest& request, InstallSetup& setup) {
  static const LazyRE2 kStartsGo = {R"(exec\.(Command|LookPath)\w*\((ctx, )?"go"|packages\.Load\()",
                                    RE2::Latin1};
  if (request.install != Words{"go", "mod", "download"}) return;
  setup.dated = true;  // go.mod names exact versions.
  const auto& test = request.run.commands().test().words();
  const bool stays_at_root =
      Words(test.begin(), test.end()) == OnAllPackages({"go", "test"}, request.tree);
  const auto starts_go = [](const auto& file) {
    return file.first.ends_with("_test.go") && HasMatch(file.second.content(), *kStartsGo);
  };
  Words folders;
  for (const auto& [path, file] : FilesMatching(request.tree, R"(.*/go\.mod)")) {
    if (HasMatch(file.content(), R"((?m)^\s*require\b)")) folders.emplace_back(FolderOf(path));
  }
  if (folders.empty() || (stays_at_root && std::ranges::none_of(request.tree, starts_go))) return;
  Words& command = setup.after.emplace_back(
      Words{"sh", "-c",
            R"(for folder; do (cd "./$folder" && GOWORK=off go mod download); done; true)", "sh"});
  command.insert(command.end(), folders.begin(), folders.end());
}

const RegisterEcosystem kGo({
    .kinds = {"Go"},
    .test_programs = "^go$",
    .detect = DetectGo,
    .install_needs = NeedsOfGo,
    .set_up = FetchNestedModules,
    .toolchains = GoToolchains,
    .detection_order = 20,
    .listing_order = 30,
    .extensions = {".go"},
    .import_keywords = {"import"},
    .dependency_paths = {"/pkg/mod/"},
    .manifests = {"go.mod", "go.work"},
    .test_definition = R"((?m)^func Test)",
    .folder_is_one_scope = true,
});

}  // namespace
}  // namespace fixrunner::orchestrator
