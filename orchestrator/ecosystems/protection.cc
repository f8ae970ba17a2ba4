#include "orchestrator/ecosystems/protection.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "api/rules/run_request.h"
#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/ecosystems/layout.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {

struct Protection::Scope {
  Scope(const Project& whole, const std::string& folder)
      : view(whole, folder), frameworks(FrameworksOf(view.project())) {
    for (const Framework* framework : frameworks) {
      for (const std::string& glob : framework->ProtectedGlobs(view.project())) globs.Add(glob);
      for (const std::string& glob : framework->ProductGlobs(view.project())) product.Add(glob);
      const SettingsGlobs settings = framework->Settings(view.project());
      for (const auto& [given, set] :
           {std::pair(&settings.dependencies, &dependencies), std::pair(&settings.runner, &runner),
            std::pair(&settings.hooks, &hooks)}) {
        for (const std::string& glob : *given) {
          set->Add(glob);
          globs.Add(glob);
        }
      }
    }
    test_folders.Add(kTestFolders);
  }

  // Of a protected path. A manifest among the tests is mostly their data.
  Role RoleOf(absl::string_view path) const {
    if (hooks.Matches(path)) return Role::kHooks;
    if (test_folders.Matches(FolderOf(path))) return Role::kTest;
    if (dependencies.Matches(path)) return Role::kDependencies;
    return runner.Matches(path) ? Role::kRunner : Role::kTest;
  }

  bool Covers(absl::string_view path) const {
    if (test_folders.Matches(path) && !product.Matches(path)) return true;
    return globs.Matches(path) || std::ranges::any_of(frameworks, [&](const Framework* framework) {
             return framework->Protects(view.project(), path);
           });
  }

  const FolderView view;
  const std::vector<const Framework*> frameworks;
  GlobSet globs;
  GlobSet dependencies;
  GlobSet runner;
  GlobSet hooks;
  GlobSet test_folders;
  GlobSet product;
};

Protection::Protection(const Project& project, const v1::RunRequest& request,
                       const TestReport& baseline)
    : project_(project), directory_(request.directory()) {
  const Layout layout = LayoutOf(project.tree, directory_);
  root_ = layout.root;
  for (const std::string& folder :
       std::set<std::string>{"", layout.root, layout.project, layout.directory}) {
    scopes_.push_back(std::make_shared<const Scope>(project, folder));
  }
  for (const std::string& glob : request.allow()) allowed_.Add(glob);
  for (const std::string& glob : request.protect()) protected_.Add(glob);
  found_.Add(GlobOfPath(kProjectFileName));
  if (!project.junit.empty()) found_.Add(GlobOfPath(project.junit));

  std::set<absl::string_view> test_files;
  for (const v1::TestResult& test : baseline.tests) test_files.insert(test.file());
  for (const absl::string_view path : test_files) {
    const File* file = FindFile(project.tree, path);
    if (file != nullptr && !HasInlineTests(path, *file)) found_.Add(GlobOfPath(path));
  }
  ProtectLinkTargets();
}

std::vector<std::pair<const Protection::Scope*, absl::string_view>> Protection::ScopesOf(
    absl::string_view path) const {
  const bool is_in_project = PathUnder(root_, path).has_value();
  std::vector<std::pair<const Scope*, absl::string_view>> scopes;
  for (const auto& scope : scopes_) {
    const std::string& folder = scope->view.folder();
    if (is_in_project && folder.size() < root_.size()) continue;
    if (const auto inner = PathUnder(folder, path)) scopes.emplace_back(scope.get(), *inner);
  }
  return scopes;
}

bool Protection::Matches(const GlobSet& globs, absl::string_view path) const {
  if (globs.Matches(path)) return true;
  const std::optional<absl::string_view> inner = PathUnder(directory_, path);
  return !directory_.empty() && inner && globs.Matches(*inner);
}

bool Protection::HasInlineTests(absl::string_view path, const File& file) const {
  const auto [scope, inner] = ScopesOf(path).front();
  return std::ranges::any_of(scope->frameworks, [&](const Framework* framework) {
    return framework->HasInlineTests(inner, file.content());
  });
}

// A protected symlink to a file is only as safe as that file. One to a folder is left alone, since
// tests link to the sources that way.
void Protection::ProtectLinkTargets() {
  constexpr int kMaxHops = 40;
  for (const auto& [path, file] : project_.tree) {
    if (file.kind() != v1::FILE_KIND_SYMLINK || !Covers(path)) continue;
    std::filesystem::path at = path;
    const File* link = &file;
    for (int hop = 0; hop < kMaxHops && link->kind() == v1::FILE_KIND_SYMLINK; ++hop) {
      at = (at.parent_path() / std::string(link->content())).lexically_normal();
      link = FindFile(project_.tree, at.native());
      if (link == nullptr) break;
      found_.Add(GlobOfPath(at.native()));
    }
  }
}

bool Protection::Covers(absl::string_view path) const {
  return CoversUnlessAllowed(path) && !Allows(path);
}

Role Protection::RoleOf(absl::string_view path) const {
  if (!CoversUnlessAllowed(path)) return Role::kSource;
  if (path == kProjectFileName) return Role::kRunner;
  for (const auto& [scope, inner] : ScopesOf(path)) {
    if (const Role role = scope->RoleOf(inner); role != Role::kTest) return role;
  }
  return Role::kTest;
}

bool Protection::CoversUnlessAllowed(absl::string_view path) const {
  const auto covers = [](const auto& scope) { return scope.first->Covers(scope.second); };
  return found_.Matches(path) || Matches(protected_, path) ||
         std::ranges::any_of(ScopesOf(path), covers);
}

// A new file in the place of a protected file's folder, or under its name, would remove it.
bool Protection::WouldDisplaceProtected(const std::string& path) const {
  const Tree& tree = project_.tree;
  const auto holds_tests = [&](const std::string& file) {
    return Covers(file) || (!Allows(file) && WithOwnInlineTests(file, std::nullopt));
  };
  const std::optional<std::string> above = FileAbove(tree, path);
  return (above && holds_tests(*above)) ||
         std::ranges::any_of(FilesUnder(tree, path), holds_tests, &Tree::value_type::first);
}

std::optional<File> Protection::WithOwnInlineTests(const std::string& path,
                                                   const std::optional<File>& patched) const {
  const File* original = FindFile(project_.tree, path);
  const bool is_text = patched && patched->kind() != v1::FILE_KIND_SYMLINK;
  std::optional<File> result = patched;
  const auto [scope, inner] = ScopesOf(path).front();
  for (const Framework* framework : scope->frameworks) {
    std::optional<std::string> restored = framework->RestoreInlineTests(
        inner, original != nullptr ? original->content() : "", is_text ? result->content() : "");
    if (!restored) continue;
    if (!is_text) return original != nullptr ? std::optional(*original) : std::nullopt;
    result = File(*std::move(restored), patched->kind());
  }
  return result;
}

SiftedChange Protection::Sift(const Change& change) const {
  SiftedChange sifted;
  for (const auto& [path, patched] : change) {
    if (Covers(path) || (patched && WouldDisplaceProtected(path))) {
      sifted.set_aside.push_back(path);
      continue;
    }
    std::optional<File> kept = Allows(path) ? patched : WithOwnInlineTests(path, patched);
    if (kept != patched) sifted.set_aside.push_back(path);
    const File* original = FindFile(project_.tree, path);
    const bool is_unchanged = original == nullptr ? !kept : kept == *original;
    if (!is_unchanged) sifted.kept.emplace(path, std::move(kept));
  }
  return sifted;
}

}  // namespace fixrunner::orchestrator
