#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/go/toolchain_pins.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// `./...` matches nothing at the root of a workspace that is no module itself.
Words PackagePatterns(const Tree& tree) {
  if (tree.contains("go.mod")) return {"./..."};
  static const LazyRE2 kMember = {R"re((?m)^\s*(?:use\s*\(?\s*)?"?(\./[^\s")]*[^\s")/]))re"};
  Words patterns;
  for (const Captures& member : EveryMatch(TextOf(tree, "go.work"), *kMember)) {
    patterns.push_back(absl::StrCat(member[1], "/..."));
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

const RegisterEcosystem kGo({
    .kinds = {"Go"},
    .test_programs = "^go$",
    .detect = DetectGo,
    .install_needs = NeedsOfGo,
    .toolchains = GoToolchains,
    .detection_order = 20,
    .listing_order = 30,
    .import_keywords = {"import"},
    .dependency_paths = {"/pkg/mod/"},
});

}  // namespace
}  // namespace fixrunner::orchestrator
