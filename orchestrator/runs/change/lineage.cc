#include "orchestrator/runs/change/lineage.h"

#include <algorithm>
#include <array>
#include <list>
#include <memory>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/ecosystems/test_text.h"
#include "orchestrator/verdict/results.h"

namespace fixrunner::orchestrator {
namespace {

// The share of their pairs of words that two tests must have in common to be one.
constexpr double kLikenessWithSameName = 0.6;
constexpr double kLikenessWithNewName = 0.9;
constexpr size_t kMaxComparisons = 250'000;

using Vocabulary = absl::flat_hash_set<absl::string_view>;

std::vector<absl::string_view> WordsOfCode(absl::string_view text) {
  static const LazyRE2 kWord = {R"(-\d+|[\w\x80-\xff]+)", RE2::Latin1};
  std::vector<absl::string_view> words;
  re2::StringPiece rest(text.data(), text.size());
  for (re2::StringPiece word; kWord->Match(rest, 0, rest.size(), RE2::UNANCHORED, &word, 1);) {
    words.emplace_back(word.data(), word.size());
    rest.remove_prefix(word.data() + word.size() - rest.data());
  }
  return words;
}

// The names that the edited sources have in `tree` and not in `other`: what may have been renamed.
Vocabulary NamesOnlyIn(const Tree& tree, const Tree& other, const std::set<std::string>& sources) {
  Vocabulary names;
  for (const std::string& path : sources) {
    for (const absl::string_view word : WordsOfCode(TextOf(tree, path))) {
      if (!absl::ascii_isdigit(word.front()) && word.front() != '-') names.insert(word);
    }
  }
  for (const std::string& path : sources) {
    for (const absl::string_view word : WordsOfCode(TextOf(other, path))) names.erase(word);
  }
  return names;
}

// Sorted. The test's own name is left out, and all names that may have been renamed are one.
using WordPairs = std::vector<size_t>;

WordPairs WordPairsOf(const TestText& test, const Vocabulary& own_names) {
  const std::string body = absl::StrReplaceAll(test.text, {{test.names.back(), ""}});
  WordPairs pairs;
  absl::string_view last;
  for (absl::string_view word : WordsOfCode(body)) {
    if (own_names.contains(word)) word = "*";
    if (!last.empty()) pairs.push_back(absl::HashOf(last, word));
    last = word;
  }
  std::ranges::sort(pairs);
  return pairs;
}

// A test that only one side has.
struct Stray {
  const v1::TestResult* test;
  TestText text = {};
  // Null if it is not found. The cases of a table share theirs.
  std::shared_ptr<const WordPairs> word_pairs = nullptr;
};

std::list<Stray> StraysOf(const TestReport& report, const TestReport& other) {
  const Results known(other);
  std::list<Stray> strays;
  for (const v1::TestResult& test : report.tests) {
    if ((test.status() == kPassed || test.status() == kFailed) && known.Of(test.id()) == kAbsent &&
        !report.failed_groups.contains(test.id())) {
      strays.push_back({&test});
    }
  }
  return strays;
}

void ReadStrays(std::list<Stray>& strays, const Tree& tree, const Vocabulary& own_names) {
  TestFinder finder(tree);
  std::map<const char*, std::shared_ptr<const WordPairs>> by_start;
  for (Stray& stray : strays) {
    stray.text = finder.Find(*stray.test);
    if (stray.text.names.empty()) continue;
    std::shared_ptr<const WordPairs>& pairs = by_start[stray.text.text.data()];
    if (pairs == nullptr) pairs = std::make_shared<WordPairs>(WordPairsOf(stray.text, own_names));
    stray.word_pairs = pairs;
  }
}

double Likeness(const WordPairs& one, const WordPairs& other) {
  WordPairs common;
  std::ranges::set_intersection(one, other, std::back_inserter(common));
  const size_t all = one.size() + other.size();
  return all == 0 ? 0 : 2.0 * static_cast<double>(common.size()) / static_cast<double>(all);
}

class Matcher {
 public:
  Matcher(std::list<Stray> gone, std::list<Stray> come)
      : gone_(std::move(gone)), come_(std::move(come)) {}

  // Among those with the same key, pairs each with the likest that is like enough. No key: none.
  void Pair(std::string (*key_of)(const Stray&), double least, Lineage& lineage) {
    std::multimap<std::string, std::list<Stray>::iterator> by_key;
    for (auto stray = come_.begin(); stray != come_.end(); ++stray) {
      by_key.emplace(key_of(*stray), stray);
    }
    by_key.erase("");
    size_t comparisons = 0;
    gone_.remove_if([&](const Stray& gone) {
      auto [candidate, end] = by_key.equal_range(key_of(gone));
      auto best = end;
      for (double most = -1; candidate != end && most < 1; ++candidate) {
        const Stray& come = *candidate->second;
        const double likeness = least > 0 ? Compare(gone, come) : 1;
        if (likeness >= least && likeness > most)
          std::tie(most, best) = std::tie(likeness, candidate);
        if (++comparisons > kMaxComparisons) break;
      }
      if (best == end) return false;
      lineage.renamed.emplace(gone.test->id(), best->second->test->id());
      come_.erase(best->second);
      by_key.erase(best);
      return true;
    });
  }

 private:
  double Compare(const Stray& gone, const Stray& come) {
    if (gone.word_pairs == nullptr || come.word_pairs == nullptr) return 1;
    const auto [known, is_new] = likenesses_.try_emplace({gone.word_pairs, come.word_pairs});
    if (is_new) known->second = Likeness(*gone.word_pairs, *come.word_pairs);
    return known->second;
  }

  std::list<Stray> gone_;
  std::list<Stray> come_;
  std::map<std::array<std::shared_ptr<const WordPairs>, 2>, double> likenesses_;
};

std::string KeyOfName(const Stray& stray) { return std::string(OwnNameOf(stray.test->id())); }

// The cases of one table, and the tests of one suite whose names are computed.
std::string KeyOfTable(const Stray& stray) {
  if (stray.text.is_exact || stray.test->file().empty()) return "";
  return absl::StrCat(stray.test->file(), "\n", absl::StrJoin(stray.text.names, "\n"));
}

std::string KeyOfAnyText(const Stray& stray) { return stray.text.names.empty() ? "" : "*"; }

// As CTest's are, by a line of a manifest.
bool IsRedefinedInSettings(const std::string& id, const Tree& base, const Tree& head,
                           const std::vector<std::string>& settings) {
  const RE2 line(
      absl::StrCat(R"((?m)^.*\b)", RE2::QuoteMeta(std::string(OwnNameOf(id))), R"(\b.*$)"));
  const auto lines_in = [&](const Tree& tree, const std::string& path) {
    std::string lines;
    for (const Captures& found : EveryMatch(TextOf(tree, path), line))
      absl::StrAppend(&lines, found[0]);
    return lines;
  };
  return std::ranges::any_of(settings, [&](const std::string& path) {
    return lines_in(base, path) != lines_in(head, path);
  });
}

bool HasSubtests(const std::string& id, const Ids& ids) {
  return std::ranges::any_of(std::array{id + " > ", id + "/"}, [&](const std::string& prefix) {
    const auto first = ids.lower_bound(prefix);
    return first != ids.end() && absl::StartsWith(*first, prefix);
  });
}

std::map<absl::string_view, const v1::TestResult*> ByLaterId(const TestReport& base,
                                                             const Lineage& lineage) {
  std::map<absl::string_view, const v1::TestResult*> former;
  for (const v1::TestResult& test : base.tests) {
    const auto renamed = lineage.renamed.find(test.id());
    former.emplace(renamed == lineage.renamed.end() ? test.id() : renamed->second, &test);
  }
  return former;
}

void FindEdited(TestedTree base, TestedTree head, const SplitChange& change, Lineage& lineage) {
  const auto former = ByLaterId(base.report, lineage);
  TestFinder in_base(base.tree);
  TestFinder in_head(head.tree);
  Ids ids;
  for (const v1::TestResult& test : head.report.tests) ids.insert(test.id());

  for (const v1::TestResult& test : head.report.tests) {
    const std::string& id = test.id();
    const auto was = former.find(id);
    const bool is_new = was == former.end();
    if (test.file().empty()) {
      if (is_new && !change.tests.empty()) lineage.edited.insert(id);
      if ((is_new || was->second->status() == kFailed) && !change.edits_code &&
          IsRedefinedInSettings(id, base.tree, head.tree, change.settings)) {
        lineage.redefined.insert(id);
      }
      continue;
    }
    const bool in_new_source =
        change.sources.contains(test.file()) && !base.tree.contains(test.file());
    if (!in_new_source && !change.tests.contains(test.file())) continue;
    const TestText& now = in_head.Find(test);
    const TestText& before = in_base.Find(is_new ? test : *was->second);
    if (now.text == before.text) continue;
    lineage.edited.insert(id);
    if (in_new_source) lineage.in_new_source.insert(id);
    if ((now.is_exact && !HasSubtests(id, ids)) ||
        (is_new && now.names.size() > before.names.size())) {
      lineage.surely_edited.insert(id);
    }
  }
}

}  // namespace

Lineage TraceLineage(TestedTree base, TestedTree head, const SplitChange& change,
                     const Protection& protection) {
  Lineage lineage;
  std::list<Stray> gone = StraysOf(base.report, head.report);
  std::list<Stray> come = StraysOf(head.report, base.report);
  if (!gone.empty() && !come.empty()) {
    ReadStrays(gone, base.tree, NamesOnlyIn(base.tree, head.tree, change.sources));
    ReadStrays(come, head.tree, NamesOnlyIn(head.tree, base.tree, change.sources));
    Matcher matcher(std::move(gone), std::move(come));
    matcher.Pair(KeyOfName, kLikenessWithSameName, lineage);
    matcher.Pair(KeyOfTable, 0, lineage);
    matcher.Pair(KeyOfAnyText, kLikenessWithNewName, lineage);
  }
  FindEdited(base, head, change, lineage);

  // For tests whose framework does not say where they are.
  const bool allows_all =
      !change.tests.empty() &&
      std::ranges::all_of(change.tests, std::bind_front(&Protection::Allows, &protection));
  const Results now(head.report);
  for (const v1::TestResult& test : base.report.tests) {
    if (now.Of(test.id()) == kPassed) continue;
    const std::string& file = test.file();
    if (file.empty() ? allows_all : protection.Allows(file)) lineage.may_go.insert(test.id());
    if (file.empty() ? change.tests.empty() : TextOf(base.tree, file) == TextOf(head.tree, file)) {
      lineage.lost_from_same_file.insert(test.id());
    }
  }
  return lineage;
}

}  // namespace fixrunner::orchestrator
