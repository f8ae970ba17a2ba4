#include "orchestrator/ecosystems/source_text.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/ecosystem.h"

namespace fixrunner::orchestrator {
namespace {

std::optional<Captures> MatchFrom(absl::string_view text, size_t from, const RE2& pattern) {
  std::array<re2::StringPiece, std::tuple_size_v<Captures>> pieces;
  if (!pattern.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, pieces.data(),
                     pieces.size())) {
    return std::nullopt;
  }
  Captures groups;
  for (size_t i = 0; i < groups.size(); ++i) groups[i] = {pieces[i].data(), pieces[i].size()};
  return groups;
}

}  // namespace

absl::string_view FolderOf(absl::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == path.npos ? 0 : slash);
}

absl::string_view BaseName(absl::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string PathIn(absl::string_view folder, absl::string_view name) {
  return absl::StrCat(folder, folder.empty() || name.empty() ? "" : "/", name);
}

std::optional<absl::string_view> FromRoot(const Probe& probe, absl::string_view absolute) {
  if (!absl::ConsumePrefix(&absolute, probe.repo_path)) return std::nullopt;
  if (!absolute.empty() && !absl::ConsumePrefix(&absolute, "/")) return std::nullopt;
  return absolute;
}

absl::string_view TextOf(const Tree& tree, absl::string_view path) {
  const File* file = FindFile(tree, path);
  return file == nullptr ? "" : absl::StripPrefix(file->content(), "\xEF\xBB\xBF");
}

bool HasFileEnding(const Tree& tree, absl::string_view ending) {
  return std::ranges::any_of(
      tree, [&](const auto& entry) { return absl::EndsWith(entry.first, ending); });
}

Tree FilesMatching(const Tree& tree, const char* pattern) {
  const RE2 expression(pattern, RE2::Latin1);
  Tree files;
  for (const auto& entry : tree) {
    if (RE2::FullMatch(entry.first, expression)) files.insert(files.end(), entry);
  }
  return files;
}

Tree StandInsFor(Tree files) {
  const File empty("");
  for (auto& [path, file] : files) file = empty;
  return files;
}

bool TestSetupMentions(const Project& project, absl::string_view word) {
  const std::string command = absl::StrJoin(project.commands.test().words(), " ");
  std::vector<absl::string_view> paths = absl::StrSplit(command, absl::ByAnyChar(" \t\n'\";&|()"));
  const Words settings = OfAllEcosystems(&Ecosystem::test_settings);
  paths.insert(paths.end(), settings.begin(), settings.end());
  paths.insert(paths.end(), {"Makefile", "GNUmakefile", "makefile", "justfile"});
  return absl::StrContains(command, word) ||
         std::ranges::any_of(paths, [&](absl::string_view path) {
           return absl::StrContains(TextOf(project.tree, absl::StripPrefix(path, "./")), word);
         });
}

std::optional<Captures> FirstMatch(absl::string_view text, const RE2& pattern) {
  return MatchFrom(text, 0, pattern);
}

std::vector<Captures> EveryMatch(absl::string_view text, const RE2& pattern) {
  std::vector<Captures> matches;
  for (size_t from = 0; from < text.size();) {
    const std::optional<Captures> match = MatchFrom(text, from, pattern);
    if (!match) break;
    matches.push_back(*match);
    from = std::max(from + 1, OffsetOf(match->front(), text) + match->front().size());
  }
  return matches;
}

bool HasMatch(absl::string_view text, const RE2& pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, pattern);
}

std::string WithSplices(absl::string_view text, std::vector<Splice> splices) {
  std::ranges::stable_sort(splices, {}, &Splice::begin);
  std::string result;
  size_t copied = 0;
  for (const Splice& splice : splices) {
    absl::StrAppend(&result, text.substr(copied, splice.begin - copied), splice.text);
    copied = splice.end;
  }
  absl::StrAppend(&result, text.substr(copied));
  return result;
}

bool IsAmong(absl::string_view name, absl::string_view names) {
  for (const absl::string_view listed : absl::StrSplit(names, ' ')) {
    if (listed == name) return true;
  }
  return false;
}

std::string WithOperands(absl::string_view body, absl::string_view name) {
  const size_t bits = std::hash<std::string>()(std::string(name));
  const size_t a = 2 + bits % 997;
  const size_t b = 2 * a + 1 + bits / 997 % 997;
  return absl::StrReplaceAll(body, {{"$a", absl::StrCat(a)}, {"$b", absl::StrCat(b)}});
}

std::vector<Splice> RestoreExamples(const std::vector<Documentation>& original,
                                    const std::vector<Documentation>& patched,
                                    absl::string_view patched_file) {
  // Each owner's, last first. The last one also stands for any further owner of that name, which
  // could otherwise take its place.
  std::map<absl::string_view, std::vector<const Documentation*>> by_owner;
  for (auto before = original.rbegin(); before != original.rend(); ++before) {
    by_owner[before->owner].push_back(&*before);
  }
  std::vector<Splice> splices;
  for (const Documentation& after : patched) {
    const auto found = by_owner.find(after.owner);
    if (found == by_owner.end()) continue;
    const Documentation& before = *found->second.back();
    if (found->second.size() > 1) found->second.pop_back();
    if (std::ranges::mismatch(before.examples, after.examples).in1 == before.examples.end()) {
      continue;
    }
    const size_t begin = OffsetOf(after.text, patched_file);
    splices.push_back({begin, begin + after.text.size(), std::string(before.text)});
  }
  return splices;
}

}  // namespace fixrunner::orchestrator
