#include "orchestrator/engines/path_lists.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kNoticeBytes = 20;

// The root, and then each folder down to the path's own, with its final slash.
PathList FoldersAbove(absl::string_view path) {
  PathList folders = {""};
  for (size_t slash = path.find('/'); slash != path.npos; slash = path.find('/', slash + 1)) {
    folders.push_back(path.substr(0, slash + 1));
  }
  return folders;
}

// The globs that could stand for it, the plainest first.
std::vector<std::string> GlobsOver(absl::string_view path) {
  static const LazyRE2 kKind = {R"(^(test_).*(\.\w+)$|((?:[._-](?:test|spec)|Tests?)\.\w+)$)",
                                RE2::Latin1};
  std::vector<std::string> globs;
  const PathList folders = FoldersAbove(path);
  for (size_t i = 1; i < folders.size(); ++i) globs.push_back(absl::StrCat(folders[i], "**"));
  for (size_t i = 1; i < folders.size(); ++i) {
    globs.push_back(absl::StrCat("**/", folders[i].substr(folders[i - 1].size()), "**"));
  }
  const std::optional<Captures> kind = FirstMatch(BaseName(path), *kKind);
  globs.push_back(kind ? absl::StrCat("**/", (*kind)[1], "*", (*kind)[2], (*kind)[3])
                       : absl::StrCat("**/", BaseName(path)));
  return globs;
}

class FolderMap {
 public:
  explicit FolderMap(const PathList& paths) {
    for (const absl::string_view path : paths) {
      const PathList above = FoldersAbove(path);
      for (size_t i = 0; i < above.size(); ++i) {
        Folder& folder = folders_[above[i]];
        ++folder.count;
        if (i + 1 < above.size()) folder.folders.insert(above[i + 1]);
      }
      folders_[above.back()].files.push_back(BaseName(path));
    }
  }

  // Empty for one that only leads to another, as in src/main/java.
  std::string LineOf(absl::string_view path, size_t most_bytes) {
    if (!path.empty() && IsPassage(path)) return "";
    std::vector<std::string> entries;
    for (absl::string_view inner : folders_[path].folders) {
      while (IsPassage(inner)) inner = *folders_[inner].folders.begin();
      entries.push_back(absl::StrCat(inner.substr(path.size()), " (",
                                     Counted(folders_[inner].count, "file"), ")"));
    }
    for (const absl::string_view name : folders_[path].files) entries.emplace_back(name);
    std::erase_if(entries, [](const std::string& entry) { return entry.starts_with('.'); });
    std::string line = absl::StrCat(path.empty() ? "./" : path, ":");
    for (size_t i = 0; i < entries.size(); ++i) {
      if (line.size() + entries[i].size() > most_bytes) {
        return absl::StrCat(line, " and ", entries.size() - i, " more\n");
      }
      absl::StrAppend(&line, " ", entries[i]);
    }
    return line + "\n";
  }

 private:
  struct Folder {
    std::set<absl::string_view> folders;
    PathList files;
    // At any depth.
    int64_t count = 0;
  };

  bool IsPassage(absl::string_view path) {
    return folders_[path].files.empty() && folders_[path].folders.size() == 1;
  }

  std::map<absl::string_view, Folder> folders_;
};

}  // namespace

std::string Listed(const std::vector<std::string>& items, size_t budget) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    if (text.size() + items[i].size() + kNoticeBytes > budget) {
      return absl::StrCat(text, "and ", items.size() - i, " more\n");
    }
    absl::StrAppend(&text, items[i], "\n");
  }
  return text;
}

std::string ListedPaths(const std::vector<std::string>& paths, size_t budget) {
  std::vector<std::string> lines;
  for (const int depth : {1000, 3, 2, 1}) {
    std::map<std::string, int64_t> counts;
    for (const std::string& path : paths) {
      const std::vector<absl::string_view> parts =
          absl::StrSplit(path, absl::MaxSplits('/', depth));
      const bool folds = std::ssize(parts) > depth;
      ++counts[path.substr(0, path.size() - (folds ? parts.back().size() : 0))];
    }
    lines.clear();
    size_t size = kNoticeBytes;
    for (const auto& [name, count] : counts) {
      lines.push_back(name.back() == '/' ? absl::StrCat(name, " (", Counted(count, "file"), ")")
                                         : name);
      size += lines.back().size() + 1;
    }
    if (size <= budget) break;
  }
  return Listed(lines, budget);
}

std::string ListedGlobs(const PathList& paths, const PathList& others, size_t budget) {
  absl::flat_hash_map<std::string, int64_t> reach;
  for (const absl::string_view path : paths) {
    const std::vector<std::string> globs = GlobsOver(path);
    for (const std::string& glob : std::set(globs.begin(), globs.end())) ++reach[glob];
  }
  for (const absl::string_view path : others) {
    for (const std::string& glob : GlobsOver(path)) reach.erase(glob);
  }
  std::set<std::pair<int64_t, std::string>> chosen;
  for (const absl::string_view path : paths) {
    std::pair<int64_t, std::string> best(-1, path);
    for (const std::string& glob : GlobsOver(path)) {
      const auto found = reach.find(glob);
      if (found != reach.end() && -found->second < best.first) best = {-found->second, glob};
    }
    chosen.insert(std::move(best));
  }
  std::vector<std::string> lines;
  for (const auto& [order, glob] : chosen) lines.push_back(glob);
  return Listed(lines, budget);
}

std::string MapOfFolders(const PathList& paths, const PathList& wanted, size_t budget) {
  FolderMap map(paths);
  std::map<absl::string_view, std::string> lines = {{"", map.LineOf("", budget / 2)}};
  size_t size = lines[""].size();
  for (const absl::string_view path : wanted) {
    for (const absl::string_view folder : FoldersAbove(path)) {
      if (lines.contains(folder)) continue;
      std::string& line = lines[folder] = map.LineOf(folder, budget / 3);
      if (size + line.size() > budget) line.clear();
      size += line.size();
    }
  }
  std::string text;
  for (const auto& [folder, line] : lines) text += line;
  return text;
}

}  // namespace fixrunner::orchestrator
