#include "orchestrator/ecosystems/layout.h"

#include <set>

#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/ecosystems/membership.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// Version managers look for these in every folder above the one that they run in. A build's
// wrapper serves all of its modules.
constexpr const char* kInheritedPins[] = {".python-version",
                                          ".nvmrc",
                                          ".node-version",
                                          ".bun-version",
                                          ".go-version",
                                          ".java-version",
                                          ".sdkmanrc",
                                          ".tool-versions",
                                          "mise.toml",
                                          ".mise.toml",
                                          "rust-toolchain",
                                          "rust-toolchain.toml",
                                          ".mvn/wrapper/maven-wrapper.properties",
                                          "gradle/wrapper/gradle-wrapper.properties"};

// These say which package manager a workspace uses.
constexpr const char* kSharedByMembers[] = {
    "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", ".yarnrc.yml",
    "bun.lock",          "bun.lockb",           "uv.lock",        "Cargo.lock"};

// The folder itself first, and the root last.
std::vector<absl::string_view> UpwardsFrom(absl::string_view folder) {
  std::vector<absl::string_view> folders = {folder};
  while (!folders.back().empty()) folders.push_back(FolderOf(folders.back()));
  return folders;
}

void AddNearestPins(const Tree& source, absl::string_view directory, Tree& tree) {
  for (const char* name : kInheritedPins) {
    for (const absl::string_view folder : UpwardsFrom(directory)) {
      const File* file = FindFile(source, PathIn(folder, name));
      if (file == nullptr) continue;
      tree.insert_or_assign(name, *file);
      break;
    }
  }
}

}  // namespace

Words ManifestsIn(const Tree& source, absl::string_view folder, const Ecosystem& ecosystem) {
  Words paths;
  for (const std::string& name : ecosystem.manifests) {
    std::string path = PathIn(folder, name);
    if (source.contains(path)) paths.push_back(std::move(path));
  }
  return paths;
}

bool HasManifest(const Tree& source, absl::string_view folder) {
  return std::ranges::any_of(Ecosystems(), [&](const Ecosystem& ecosystem) {
    return !ManifestsIn(source, folder, ecosystem).empty();
  });
}

Layout LayoutOf(const Tree& source, const std::string& directory) {
  const std::vector<absl::string_view> folders = UpwardsFrom(directory);
  const auto project =
      std::ranges::find_if(folders, [&](auto folder) { return HasManifest(source, folder); });
  if (project == folders.end()) return {directory, directory, directory};
  const auto workspace = std::find_if(project + 1, folders.end(), [&](absl::string_view folder) {
    return IsWorkspaceMember(source, folder, *project);
  });
  return {directory, std::string(*project),
          std::string(workspace == folders.end() ? *project : *workspace)};
}

Tree AsLoneProject(const Tree& source, const Layout& layout) {
  Tree tree = SeenFrom(layout.project, source);
  for (const char* name : kSharedByMembers) {
    if (const File* file = FindFile(source, PathIn(layout.root, name))) tree.emplace(name, *file);
  }
  AddNearestPins(source, layout.directory, tree);
  return tree;
}

Tree RootWithPins(const Tree& source, const Layout& layout) {
  Tree tree = SeenFrom(layout.root, source);
  AddNearestPins(source, layout.directory, tree);
  return tree;
}

bool IsAside(absl::string_view path) {
  static const LazyRE2 kAside = {
      R"((?i)(^|/)(\.[^/]+|node_modules|vendor(ed)?|third[_-]?party|site-packages|venv|)"
      R"(testdata|_*fixtures_*|examples?|samples?|docs?|templates?)/)",
      RE2::Latin1};
  return HasMatch(path, *kAside);
}

Words ProjectsBelow(const Tree& source) {
  const Words names = OfAllEcosystems(&Ecosystem::manifests);
  // A manifest among tests says only what they need.
  static const LazyRE2 kAmongTests = {"(^|/)tests?/", RE2::Latin1};
  std::set<absl::string_view> folders;
  for (const auto& [path, file] : source) {
    if (std::ranges::count(names, BaseName(path)) > 0 && !IsAside(path) &&
        !HasMatch(path, *kAmongTests)) {
      folders.insert(FolderOf(path));
    }
  }
  folders.erase("");
  Words outermost;
  for (const absl::string_view folder : folders) {
    const auto is_project = [&](absl::string_view above) { return folders.contains(above); };
    if (std::ranges::none_of(UpwardsFrom(FolderOf(folder)), is_project)) {
      outermost.emplace_back(folder);
    }
  }
  return outermost;
}

}  // namespace fixrunner::orchestrator
