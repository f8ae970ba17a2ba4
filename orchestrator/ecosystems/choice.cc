#include "orchestrator/ecosystems/choice.h"

#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/ecosystems/layout.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// How many tests each file defines, if any.
using TestCensus = std::map<absl::string_view, int64_t>;

struct Contender {
  ChosenProject project;
  TestCensus tests;
};

TestCensus TakeCensus(const Tree& tree, const Ecosystem& ecosystem) {
  TestCensus census;
  if (ecosystem.test_definition == nullptr) return census;
  const RE2 definition(ecosystem.test_definition, RE2::Latin1);
  for (const auto& [path, file] : tree) {
    if (!IsSourceOf(ecosystem, path) || IsAside(path)) continue;
    const int64_t count = std::ssize(EveryMatch(file.content(), definition));
    if (count > 0) census.emplace(path, count);
  }
  return census;
}

int64_t TotalOf(const TestCensus& census) {
  int64_t total = 0;
  for (const auto& [path, count] : census) total += count;
  return total;
}

// An id begins with its file, or else ends in a name that a test file has.
bool HoldsTest(const Tree& tree, const Contender& contender, absl::string_view name) {
  static const LazyRE2 kFile = {R"(^(.+?\.\w+)(?:$|::| > ))"};
  static const LazyRE2 kLastWord = {R"((\w+)\W*$)"};
  const auto file = FirstMatch(name, *kFile);
  if (file && tree.contains((*file)[1]))
    return IsSourceOf(*contender.project.ecosystem, (*file)[1]);
  const auto is_inside = [&](const auto& entry) {
    return PathUnder(name, entry.first).has_value();
  };
  if (std::ranges::any_of(tree, is_inside)) return std::ranges::any_of(contender.tests, is_inside);
  // A hidden test's file is not there yet.
  if (file && IsSourceOf(*contender.project.ecosystem, (*file)[1])) return true;
  const auto word = FirstMatch(name, *kLastWord);
  return word && std::ranges::any_of(contender.tests, [&](const auto& entry) {
           return absl::StrContains(TextOf(tree, entry.first), (*word)[1]);
         });
}

// Keeps those that fit, unless none does.
void KeepFitting(std::vector<Contender>& contenders,
                 const std::function<bool(const Contender&)>& fits) {
  if (std::ranges::any_of(contenders, fits)) std::erase_if(contenders, std::not_fn(fits));
}

void KeepNamed(const Tree& tree, const Clues& clues, std::vector<Contender>& contenders) {
  // Lists of ids run to thousands, and the first few say as much.
  constexpr size_t kNamesWeighed = 20;
  const auto names = absl::MakeConstSpan(clues.named_tests).subspan(0, kNamesWeighed);
  KeepFitting(contenders, [&](const Contender& one) {
    return std::ranges::any_of(names, [&](const auto& name) { return HoldsTest(tree, one, name); });
  });
  for (const bool tests_only : {true, false}) {
    for (const Words& paths : clues.changes) {
      KeepFitting(contenders, [&](const Contender& one) {
        return std::ranges::any_of(paths, [&](const std::string& path) {
          // A guess rests on any stray test, so only a change to its tests speaks for it.
          return IsSourceOf(*one.project.ecosystem, path) &&
                 (tests_only ? LooksLikeTestPath(path)
                             : !one.tests.empty() && !one.project.commands.is_guess);
        });
      });
    }
  }
}

// A guess gives way to a later ecosystem's project that a manifest declares.
void DropOutrankedGuesses(std::vector<Contender>& contenders) {
  const Ecosystem* last = contenders.back().project.ecosystem;
  std::erase_if(contenders, [&](const Contender& one) {
    return one.project.commands.is_guess && one.project.ecosystem != last;
  });
}

// The earliest word that is a known program decides, as `pytest` does in `sh -c "pytest -x"`.
const Contender* OwnerOfCommand(const std::vector<Contender>& contenders, const Words& command) {
  for (const absl::string_view word :
       absl::StrSplit(absl::StrJoin(command, " "), ' ', absl::SkipEmpty())) {
    for (const Contender& one : contenders) {
      if (HasMatch(BaseName(word), one.project.ecosystem->test_programs)) return &one;
    }
  }
  return nullptr;
}

}  // namespace

bool LooksLikeTestPath(absl::string_view path) {
  static const LazyRE2 kTest = {R"((^|[/._-])([Tt]ests?|specs?)[/._-]|Tests?\.)", RE2::Latin1};
  return HasMatch(path, *kTest);
}

int64_t CountTests(const Tree& tree, const Ecosystem& ecosystem) {
  return TotalOf(TakeCensus(tree, ecosystem));
}

ChosenProject ChooseProject(const Tree& tree, const Clues& clues) {
  std::vector<Contender> contenders;
  for (const Ecosystem& ecosystem : Ecosystems()) {
    if (auto commands = ecosystem.detect(tree)) {
      contenders.push_back({{&ecosystem, *std::move(commands)}});
    }
  }
  if (contenders.empty()) return {};
  if (const Contender* owner = OwnerOfCommand(contenders, clues.test)) return owner->project;
  KeepFitting(contenders, [](const Contender& one) { return !one.project.commands.test.empty(); });
  if (contenders.size() == 1) return contenders.front().project;

  for (Contender& one : contenders) one.tests = TakeCensus(tree, *one.project.ecosystem);
  const std::vector<Contender> all = contenders;
  KeepNamed(tree, clues, contenders);
  DropOutrankedGuesses(contenders);
  const auto total = [](const Contender& one) { return TotalOf(one.tests); };
  ChosenProject chosen = std::ranges::max_element(contenders, {}, total)->project;
  for (const auto& [other, tests] : all) {
    if (other.ecosystem != chosen.ecosystem && !tests.empty() && !other.commands.test.empty()) {
      chosen.passed_over.push_back(other.commands.test);
    }
  }
  return chosen;
}

}  // namespace fixrunner::orchestrator
