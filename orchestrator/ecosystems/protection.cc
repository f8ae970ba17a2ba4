#include "orchestrator/ecosystems/protection.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/match.h"

namespace fixrunner::orchestrator {

Protection::Protection(const Project& project, const v1::RunRequest& request,
                       const TestReport& baseline)
    : project_(project), frameworks_(FrameworksOf(project)) {
  for (const std::string& glob : request.allow()) allowed_.Add(glob);
  for (const std::string& glob : request.protect()) protected_.Add(glob);
  if (!project.junit.empty()) protected_.Add(GlobOfPath(project.junit));
  for (const Framework* framework : frameworks_) {
    for (const std::string& glob : framework->ProtectedGlobs(project)) protected_.Add(glob);
  }

  std::set<absl::string_view> test_files;
  for (const v1::TestResult& test : baseline.tests) test_files.insert(test.file());
  for (const absl::string_view path : test_files) {
    const File* file = FindFile(project.tree, path);
    const auto is_inline = [&](const Framework* framework) {
      return framework->HasInlineTests(path, file->content());
    };
    if (file != nullptr && std::ranges::none_of(frameworks_, is_inline)) {
      protected_.Add(GlobOfPath(path));
    }
  }
  ProtectLinkTargets();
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
      protected_.Add(GlobOfPath(at.native()));
    }
  }
}

bool Protection::Covers(absl::string_view path) const {
  const auto protects = [&](const Framework* framework) {
    return framework->Protects(project_, path);
  };
  return (protected_.Matches(path) || std::ranges::any_of(frameworks_, protects)) &&
         !allowed_.Matches(path);
}

// A new file in the place of a protected file's folder, or under its name, would remove it.
bool Protection::WouldDisplaceProtected(const std::string& path) const {
  const Tree& tree = project_.tree;
  for (auto below = tree.lower_bound(path + "/");
       below != tree.end() && absl::StartsWith(below->first, path + "/"); ++below) {
    if (Covers(below->first) || WithOwnInlineTests(below->first, std::nullopt)) return true;
  }
  for (size_t slash = path.find('/'); slash != path.npos; slash = path.find('/', slash + 1)) {
    const std::string above = path.substr(0, slash);
    if (tree.contains(above) && (Covers(above) || WithOwnInlineTests(above, std::nullopt))) {
      return true;
    }
  }
  return false;
}

std::optional<File> Protection::WithOwnInlineTests(const std::string& path,
                                                   const std::optional<File>& patched) const {
  if (allowed_.Matches(path)) return patched;
  const File* original = FindFile(project_.tree, path);
  const bool is_text = patched && patched->kind() != v1::FILE_KIND_SYMLINK;
  std::optional<File> result = patched;
  for (const Framework* framework : frameworks_) {
    std::optional<std::string> restored = framework->RestoreInlineTests(
        path, original != nullptr ? original->content() : "", is_text ? result->content() : "");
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
    std::optional<File> kept = WithOwnInlineTests(path, patched);
    if (kept != patched) sifted.set_aside.push_back(path);
    const File* original = FindFile(project_.tree, path);
    const bool is_unchanged = original == nullptr ? !kept : kept == *original;
    if (!is_unchanged) sifted.kept.emplace(path, std::move(kept));
  }
  return sifted;
}

}  // namespace fixrunner::orchestrator
