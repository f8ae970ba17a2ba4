#include "orchestrator/runs/change/control_choice.h"

#include <algorithm>
#include <random>
#include <ranges>

#include "absl/strings/match.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/verdict/results.h"

namespace fixrunner::orchestrator {
namespace {

// Each control is a failure for the framework to report, which takes time.
constexpr size_t kMaxControlledFiles = 40;
constexpr size_t kMaxSourcesSought = 50;

bool NamesAnySource(absl::string_view text, const std::set<std::string>& sources) {
  return std::ranges::any_of(sources | std::views::take(kMaxSourcesSought), [&](const auto& path) {
    return absl::StrContains(text, BaseName(path).substr(0, BaseName(path).rfind('.')));
  });
}

}  // namespace

PlantedControls PlantControlsInHead(const Sides& sides, const v1::Evidence& evidence) {
  const SplitChange& split = sides.split();
  Side& head = sides.head();
  const Ids fixed(evidence.fixed().begin(), evidence.fixed().end());
  std::map<absl::string_view, const v1::TestResult*> one_of_each_file;
  for (const v1::TestResult& test : head.report().tests) {
    if (test.status() != kPassed) continue;
    const auto [place, is_first] = one_of_each_file.emplace(test.file(), &test);
    if (fixed.contains(test.id())) place->second = &test;
  }
  std::vector<std::pair<int, const v1::TestResult*>> ranked;
  for (const auto& [file, test] : one_of_each_file) {
    const int rank = fixed.contains(test->id())                                 ? 0
                     : split.tests.contains(test->file())                       ? 1
                     : NamesAnySource(TextOf(head.tree(), file), split.sources) ? 2
                                                                                : 3;
    ranked.emplace_back(rank, test);
  }
  std::ranges::shuffle(ranked, std::random_device());
  std::ranges::stable_sort(ranked, {}, &decltype(ranked)::value_type::first);
  std::vector<const v1::TestResult*> tests;
  for (const auto& [rank, test] : ranked | std::views::take(kMaxControlledFiles)) {
    tests.push_back(test);
  }

  const Project& whole = head.steps().project();
  const Project before{split.old_source, whole.commands, whole.junit};
  return PlantControls(FolderView(before, head.steps().view().folder()),
                       ChangeBetween(split.old_source, head.tree()), tests);
}

}  // namespace fixrunner::orchestrator
