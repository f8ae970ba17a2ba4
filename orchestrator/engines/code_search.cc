#include "orchestrator/engines/code_search.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/engines/definitions.h"

namespace fixrunner::orchestrator {
namespace {

// A larger file is generated.
constexpr size_t kLargestSearched = 512 << 10;
constexpr double kWeightOfProse = 0.25;
// A definition is a lead if it scores this much of the best.
constexpr double kLeastShare = 0.4;
constexpr size_t kMostNamed = 4;
constexpr size_t kMostUsed = 4;
constexpr size_t kMostFiles = 5;
constexpr size_t kMostTestFiles = 2;
// What a larger definition uses says little.
constexpr size_t kLargestFollowed = 4000;

// Those of the language of `like`, or else of any.
Words ExtensionsLike(absl::string_view like) {
  for (const Ecosystem& ecosystem : Ecosystems()) {
    if (IsSourceOf(ecosystem, like)) return ecosystem.extensions;
  }
  Words all = OfAllEcosystems(&Ecosystem::extensions);
  all.insert(all.end(), {".cs", ".ex", ".lua", ".php", ".pyx", ".rb", ".scala", ".sh", ".swift"});
  return all;
}

template <typename Item>
using Scored = std::vector<std::pair<double, Item>>;

template <typename Item>
Scored<Item> BestOf(Scored<Item> items, size_t most, double least_share) {
  std::ranges::stable_sort(items, std::greater(), &std::pair<double, Item>::first);
  const double least = items.empty() ? 0 : items.front().first * least_share;
  std::erase_if(items, [&](const auto& item) { return item.first <= least; });
  items.resize(std::min(items.size(), most));
  return items;
}

class CodeSearch {
 public:
  CodeSearch(const SearchTerms& terms, const EngineContext& context) : terms_(terms) {
    const Words extensions = ExtensionsLike(terms.like);
    for (const auto& [path, file] : context.source) {
      const auto ends = [&](const std::string& end) { return path.ends_with(end); };
      const bool is_code =
          std::ranges::any_of(extensions, ends) && file.content().size() <= kLargestSearched;
      if (file.kind() != v1::FILE_KIND_SYMLINK && (is_code || terms.paths.contains(path))) {
        files_.push_back({path, TextOf(context.source, path), context.is_protected(path), is_code});
      }
    }
    for (const auto& [name, weight] : terms.names) names_[name].weight = weight;
    for (const Source& file : files_) Define(file);
    for (Source& file : files_) Count(file);
    ScoreFiles();
  }

  Leads Find() const {
    Leads leads{.files = BestFiles(false, kMostFiles), .tests = BestFiles(true, kMostTestFiles)};
    const Scored<Definition> named = BestOf(Named(), kMostNamed, kLeastShare);
    Scored<Definition> all = BestOf(UsedBy(named), kMostUsed, kLeastShare);
    all.insert(all.begin(), named.begin(), named.end());
    for (const auto& [score, one] : BestOf(all, all.size(), kLeastShare / 2)) {
      leads.places.push_back({one.file->path, one.Text(), one.name});
    }
    return leads;
  }

 private:
  struct Source {
    absl::string_view path;
    absl::string_view text;
    bool is_protected = false;
    bool is_code = false;
    // How often it has each of the terms' names.
    std::map<absl::string_view, int> mentions;
    double score = 0;
  };
  struct Definition {
    absl::string_view Text() const { return name.empty() ? file->text : BodyOf(name, file->text); }

    const Source* file = nullptr;
    // Empty: the whole file, as a module.
    absl::string_view name;
  };
  struct Name {
    double weight = 0;
    std::vector<Definition> definitions;
    // How many have it, and the last that was counted.
    int files = 0;
    const Source* last = nullptr;
  };

  void Define(const Source& file) {
    if (file.is_protected || !file.is_code) return;
    names_[ModuleName(file.path)].definitions.push_back({&file});
    for (const absl::string_view name : DefinitionsIn(file.text)) {
      names_[name].definitions.push_back({&file, name});
    }
  }

  void Count(Source& file) {
    for (const absl::string_view text : {file.path, file.text}) {
      for (const absl::string_view word : IdentifiersIn(text)) {
        const auto found = names_.find(word);
        if (found == names_.end()) continue;
        Name& name = found->second;
        if (std::exchange(name.last, &file) != &file) ++name.files;
        if (name.weight > 0) ++file.mentions[word];
      }
    }
  }

  // From 1, for a name that one file has, to near 0.
  double Rarity(const Name& name) const {
    const double all = static_cast<double>(files_.size()) + 2;
    return std::log(all / std::max(name.files, 1)) / std::log(all);
  }

  // What each of its definitions gains.
  double Worth(const Name& name) const {
    return Rarity(name) / std::sqrt(static_cast<double>(name.definitions.size()));
  }

  // As BM25 does, it counts repeats less and less, and long files' for less.
  double ScoreOfMentions(const Source& file) const {
    constexpr double kUsualBytes = 10'000;
    const double length = 0.5 + static_cast<double>(file.text.size()) / kUsualBytes / 2;
    double score = 0;
    for (const auto& [word, count] : file.mentions) {
      const Name& name = names_.at(word);
      score += 2 * name.weight * std::pow(Rarity(name), 2) * count / (count + length);
    }
    for (const absl::string_view word : IdentifiersIn(file.path)) {
      if (terms_.names.contains(word)) score += names_.at(word).weight * Rarity(names_.at(word));
    }
    return score;
  }

  void ScoreFiles() {
    for (const auto& [word, weight] : terms_.names) {
      const Name& name = names_.at(word);
      const Source* last = nullptr;
      for (const Definition& one : name.definitions) {
        if (std::exchange(last, one.file) == one.file) continue;
        files_[one.file - files_.data()].score += 2 * weight * Worth(name);
      }
    }
    for (Source& file : files_) {
      file.score = (file.score + ScoreOfMentions(file)) * (IsPeripheral(file.path) ? 0.2 : 1);
      if (!file.is_protected) best_score_ = std::max(best_score_, file.score);
    }
    for (Source& file : files_) {
      if (terms_.paths.contains(file.path)) file.score += best_score_ / 2 + 1;
    }
  }

  std::vector<absl::string_view> BestFiles(bool are_protected, size_t most) const {
    Scored<absl::string_view> scored;
    for (const Source& file : files_) {
      if (file.is_protected == are_protected) scored.emplace_back(file.score, file.path);
    }
    std::vector<absl::string_view> paths;
    for (const auto& [score, path] : BestOf(scored, most, kLeastShare / 2)) paths.push_back(path);
    return paths;
  }

  Scored<Definition> Named() const {
    Scored<Definition> scored;
    for (const auto& [word, weight] : terms_.names) {
      if (weight <= kWeightOfProse) continue;
      const Name& name = names_.at(word);
      for (const Definition& one : name.definitions) {
        scored.emplace_back(weight * Worth(name) * std::sqrt(one.file->score), one);
      }
    }
    return scored;
  }

  // Null unless it is plain which one `user` means.
  static const Definition* MeantBy(const Source& user, const Name& name) {
    const Definition* meant = nullptr;
    int others = 0;
    for (const Definition& one : name.definitions) {
      if (one.name.empty()) continue;
      if (one.file == &user) return &one;
      if (IsPeripheral(one.file->path)) continue;
      meant = &one;
      ++others;
    }
    return others == 1 ? meant : nullptr;
  }

  Scored<Definition> UsedBy(const Scored<Definition>& users) const {
    static const LazyRE2 kUse = {R"((\w+)\(|\b([A-Z][A-Z_\d]{3,})\b|this\.(\w+)|self\.(\w+))"};
    Scored<Definition> scored;
    std::set<absl::string_view> seen;
    for (const auto& [score, user] : users) seen.insert(user.name);
    for (const auto& [score, user] : users) {
      const absl::string_view text = user.Text();
      if (text.size() > kLargestFollowed) continue;
      for (const Captures& use : EveryMatch(text, *kUse)) {
        const auto found = names_.find(std::max({use[1], use[2], use[3], use[4]}));
        if (found == names_.end() || !seen.insert(found->first).second) continue;
        const Definition* meant = MeantBy(*user.file, found->second);
        // `var join = path.join` is only another name.
        if (meant != nullptr && (!use[2].empty() || absl::StrContains(meant->Text(), '('))) {
          scored.emplace_back(score * std::pow(Rarity(found->second), 2) * 0.9, *meant);
        }
      }
    }
    return scored;
  }

  const SearchTerms& terms_;
  std::vector<Source> files_;
  absl::flat_hash_map<absl::string_view, Name> names_;
  double best_score_ = 0;
};

}  // namespace

void SearchTerms::AddName(absl::string_view name, double weight) {
  if (name.size() < 2) return;
  double& known = names[std::string(name)];
  known = std::max(known, weight);
}

void SearchTerms::AddText(absl::string_view text, double weight) {
  for (const absl::string_view word : IdentifiersIn(text)) {
    const size_t at = OffsetOf(word, text);
    const char before = at == 0 ? ' ' : text[at - 1];
    const absl::string_view after = text.substr(at + word.size(), 2);
    const bool is_code = before == '.' || before == '`' || absl::StartsWith(after, "(") ||
                         (after.size() == 2 && after[0] == '.' && absl::ascii_isalpha(after[1])) ||
                         absl::StrContains(word, '_') ||
                         std::ranges::any_of(word.substr(1), absl::ascii_isupper);
    AddName(word, is_code ? weight : std::min(weight, 1.0) * kWeightOfProse);
  }
}

Leads SearchCode(const SearchTerms& terms, const EngineContext& context) {
  if (terms.names.empty() && terms.paths.empty()) return {};
  return CodeSearch(terms, context).Find();
}

bool IsPeripheral(absl::string_view path) {
  static const LazyRE2 kFolder = {
      R"((^|/)(_?examples?|samples?|demos?|docs?|bench(es|marks?)?|_?vendor(ed)?|third_party|)"
      R"(extern(als?)?|dist|static|\.[^/]+)/|\.min\.js$)",
      RE2::Latin1};
  return HasMatch(path, *kFolder);
}

}  // namespace fixrunner::orchestrator
