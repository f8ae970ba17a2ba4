#include "orchestrator/runs/hunks/hunk_search.h"

#include <algorithm>
#include <map>

#include "common/status.h"
#include "orchestrator/verdict/results.h"

namespace fixrunner::orchestrator {
namespace {

using TestIds = std::vector<std::string>;
using HunkGroup = std::vector<size_t>;

constexpr size_t kTestsNamed = 5;
// The bounds of one selection.
constexpr size_t kFewestSelected = 10;
constexpr size_t kMostSelected = 200;
// So few tests, or tests so quick, cost about as much as starting them does.
constexpr size_t kTinySuite = 50;
constexpr int64_t kQuickMs = 3000;
// Below both, hunks are not undone together, so none can mask another.
constexpr size_t kSmallSuite = 500;
constexpr int64_t kAffordableMs = 60'000;

// Up to `most`, at even distances.
TestIds SampleOf(const TestIds& ids, size_t most) {
  TestIds sample;
  const size_t count = std::min(most, ids.size());
  for (size_t i = 0; i < count; ++i) sample.push_back(ids[i * ids.size() / count]);
  return sample;
}

// How a trial went worse than the head.
struct Harm {
  bool any() const { return stopped || command_failed || !failed.empty(); }

  TestIds failed;
  // The code did not load, the tests did not finish, or the command failed for no test's sake.
  bool stopped = false;
  // Where the exit code is all that there is to go by.
  bool command_failed = false;
  // Those that gave no result, as when the first failure ends a run.
  TestIds absent;
};

class HunkSearcher {
 public:
  explicit HunkSearcher(const HunkSearch& search)
      : search_(search),
        head_(search.head.report),
        fixed_(search.evidence.fixed().begin(), search.evidence.fixed().end()),
        flaky_(search.evidence.flaky().begin(), search.evidence.flaky().end()),
        found_(search.hunks) {
    for (const v1::TestResult& test : search.head.report.tests) {
      if (test.status() == kPassed && !flaky_.contains(test.id())) steady_.push_back(&test);
    }
    // A round of selections costs at most half of a full run.
    share_ = std::clamp(steady_.size() / (2 * search.hunks), kFewestSelected, kMostSelected);
  }

  absl::StatusOr<std::vector<v1::Hunk>> Search() && {
    const int64_t full_ms = search_.head.exit.duration_ms();
    const bool is_tiny = steady_.size() <= kTinySuite && full_ms <= kQuickMs;
    if (search_.can_select && !steady_.empty() && !is_tiny) {
      RETURN_IF_ERROR(TryFixedTests());
      if (start_up_ms_.value_or(0) * std::ssize(Open()) <= full_ms) {
        RETURN_IF_ERROR(TryNearestTests());
      }
      if (steady_.size() >= kSmallSuite || full_ms * std::ssize(Open()) > kAffordableMs) {
        RETURN_IF_ERROR(TryTogether(Groups()));
      }
    }
    std::vector<HunkGroup> alone;
    for (const size_t hunk : Open()) alone.push_back({hunk});
    RETURN_IF_ERROR(TryTogether(std::move(alone)));
    return std::move(found_);
  }

 private:
  bool IsOpen(size_t hunk) const { return found_[hunk].state() == v1::Hunk::STATE_UNSPECIFIED; }

  bool MayJoin(size_t hunk, const HunkGroup& group) const {
    return std::ranges::none_of(group, [&](size_t other) { return search_.may_mask(hunk, other); });
  }

  HunkGroup Open() const {
    HunkGroup open;
    for (size_t hunk = 0; hunk < found_.size(); ++hunk) {
      if (IsOpen(hunk)) open.push_back(hunk);
    }
    return open;
  }

  void Settle(size_t hunk, const Harm& harm) {
    v1::Hunk& found = found_[hunk];
    found.set_state(!harm.failed.empty()  ? v1::Hunk::STATE_NEEDED
                    : harm.stopped        ? v1::Hunk::STATE_NEEDED_TO_LOAD
                    : harm.command_failed ? v1::Hunk::STATE_NEEDED
                                          : v1::Hunk::STATE_UNTESTED);
    for (const std::string& id : harm.failed) {
      if (found.needed_by().size() < int{kTestsNamed}) found.add_needed_by(id);
    }
  }

  Harm HarmOf(const HunkTrial& trial, const TestRun& run) const {
    const TestRun& head = search_.head;
    Harm harm;
    for (const v1::TestResult& test : run.report.tests) {
      const TestStatus before = head_.Of(test.id());
      if (test.status() == kPassed || before == kFailed || flaky_.contains(test.id())) continue;
      if (run.report.failed_groups.contains(test.id())) {
        harm.stopped = true;
      } else if (before == kPassed || (before == kAbsent && test.status() == kFailed)) {
        harm.failed.push_back(test.id());
      }
    }
    std::ranges::stable_partition(harm.failed, [&](const auto& id) { return fixed_.contains(id); });
    if (head.report.tests.empty()) {
      if (Succeeded(run.exit)) return {};
      return {.stopped = run.exit.outcome() != v1::OUTCOME_EXITED, .command_failed = true};
    }
    const Results results(run.report);
    const auto is_absent = [&](const std::string& id) { return results.Of(id) == kAbsent; };
    if (!trial.tests.empty()) {
      // A threshold of coverage may fail the command.
      harm.stopped |= !run.report.complete || run.exit.outcome() != v1::OUTCOME_EXITED;
      std::ranges::copy_if(trial.tests, std::back_inserter(harm.absent), is_absent);
      return harm;
    }
    harm.stopped |= IsAccountedFor(head) && !IsAccountedFor(run);
    // Tests whose ids vary keep their number.
    if (!harm.stopped && run.report.tests.size() >= head.report.tests.size()) return harm;
    for (const v1::TestResult* test : steady_) {
      if (is_absent(test->id())) harm.absent.push_back(test->id());
    }
    // Tests may be made from the source's tables.
    if (!harm.any()) harm.failed = harm.absent;
    return harm;
  }

  absl::StatusOr<std::vector<Harm>> Run(const std::vector<HunkTrial>& trials) {
    std::vector<Harm> harms(trials.size());
    RETURN_IF_ERROR(search_.run(trials, [&](const HunkTrial& trial, const TestRun& run) {
      const Harm& harm = harms[&trial - trials.data()] = HarmOf(trial, run);
      if (trial.tests.empty() || harm.stopped) return;
      start_up_ms_ = std::min(start_up_ms_.value_or(INT64_MAX), run.exit.duration_ms());
      for (const v1::TestResult& test : run.report.tests) {
        if (test.status() == kPassed) passed_apart_.insert(test.id());
      }
    }));
    return harms;
  }

  // A test may fail only because the others did not run. So before it counts, it must have passed
  // apart from them, if need be with no hunk undone.
  absl::Status Vet(const std::set<std::string>& ids) {
    HunkTrial trial;
    std::ranges::set_difference(ids, passed_apart_, std::back_inserter(trial.tests));
    return trial.tests.empty() ? absl::OkStatus() : Run({trial}).status();
  }

  // Each trial has one hunk and some tests. Settles those that are needed, and gives those whose
  // tests all passed.
  absl::StatusOr<HunkGroup> TrySelections(const std::vector<HunkTrial>& trials) {
    ASSIGN_OR_RETURN(std::vector<Harm> harms, Run(trials));
    std::set<std::string> witnesses;
    for (size_t i = 0; i < trials.size(); ++i) {
      TestIds& failed = harms[i].failed;
      failed.resize(std::min(failed.size(), kTestsNamed));
      witnesses.insert(failed.begin(), failed.end());
      if (harms[i].stopped && failed.empty()) witnesses.insert(trials[i].tests.front());
    }
    RETURN_IF_ERROR(Vet(witnesses));
    HunkGroup harmless;
    for (size_t i = 0; i < trials.size(); ++i) {
      Harm& harm = harms[i];
      const size_t hunk = trials[i].undone.front();
      if (!harm.any() && harm.absent.empty()) harmless.push_back(hunk);
      harm.stopped =
          harm.stopped && harm.failed.empty() && passed_apart_.contains(trials[i].tests.front());
      std::erase_if(harm.failed,
                    [&](const std::string& id) { return !passed_apart_.contains(id); });
      if (harm.any()) Settle(hunk, harm);
    }
    return harmless;
  }

  // Of the fixed tests or of the others, the hunk's share. `best` is the nearness of the first.
  TestIds NearestTests(size_t hunk, bool fixed, int& best) const {
    std::map<int, TestIds, std::greater<>> by_nearness;
    for (const v1::TestResult* test : steady_) {
      if (fixed_.contains(test->id()) != fixed) continue;
      const int nearness = search_.nearness(hunk, *test);
      if (fixed || nearness > 0) by_nearness[nearness].push_back(test->id());
    }
    best = by_nearness.empty() ? 0 : by_nearness.begin()->first;
    TestIds nearest;
    for (const auto& [nearness, ids] : by_nearness) {
      std::ranges::move(SampleOf(ids, share_ - nearest.size()), std::back_inserter(nearest));
    }
    return nearest;
  }

  // Only the hunks nearest to them begin with a run each. The others share one.
  absl::Status TryFixedTests() {
    std::map<int, std::vector<HunkTrial>> by_nearness;
    for (const size_t hunk : Open()) {
      int best = 0;
      TestIds tests = NearestTests(hunk, /*fixed=*/true, best);
      if (tests.empty()) return absl::OkStatus();
      by_nearness[best].push_back({{hunk}, std::move(tests)});
    }
    std::vector<HunkTrial> alone =
        std::move(by_nearness.extract(by_nearness.rbegin()->first).mapped());
    std::vector<HunkTrial> others;
    HunkTrial together;
    for (auto& [nearness, trials] : by_nearness) {
      for (HunkTrial& trial : trials) {
        const bool fits = MayJoin(trial.undone.front(), together.undone);
        if (fits) together.undone.push_back(trial.undone.front());
        (fits ? others : alone).push_back(std::move(trial));
      }
    }
    if (others.size() > 2) {
      together.tests = others.front().tests;
      std::ranges::sort(together.undone);
      ASSIGN_OR_RETURN(const std::vector<Harm> harms, Run({together}));
      if (!harms.front().any()) others.clear();
    }
    std::ranges::move(others, std::back_inserter(alone));
    return TrySelections(alone).status();
  }

  absl::Status TryNearestTests() {
    std::vector<HunkTrial> trials;
    for (const size_t hunk : Open()) {
      int best = 0;
      TestIds tests = NearestTests(hunk, /*fixed=*/false, best);
      if (!tests.empty()) trials.push_back({{hunk}, std::move(tests)});
    }
    return TrySelections(trials).status();
  }

  // The open hunks in few groups, none of which has two that may mask each other.
  std::vector<HunkGroup> Groups() const {
    std::vector<HunkGroup> groups;
    for (const size_t hunk : Open()) {
      const auto fit = std::ranges::find_if(
          groups, [&](const HunkGroup& group) { return MayJoin(hunk, group); });
      (fit == groups.end() ? groups.emplace_back() : *fit).push_back(hunk);
    }
    return groups;
  }

  // Finds which hunks of a group did the harm, and adds to `again` those that are still in doubt.
  absl::Status Attribute(HunkGroup group, const Harm& harm, std::vector<HunkGroup>& again) {
    const size_t size = group.size();
    const TestIds suspects = SampleOf(harm.failed.empty() ? harm.absent : harm.failed, share_);
    if (!suspects.empty()) {
      std::vector<HunkTrial> trials;
      for (const size_t hunk : group) trials.push_back({{hunk}, suspects});
      ASSIGN_OR_RETURN(const HunkGroup harmless, TrySelections(trials));
      // Every other test passed without the whole group.
      if (!harm.stopped && harm.absent.empty() && suspects.size() == harm.failed.size()) {
        for (const size_t hunk : harmless) Settle(hunk, {});
      }
    }
    std::erase_if(group, [&](size_t hunk) { return !IsOpen(hunk); });
    if (group.size() == size) {
      again.emplace_back(group.begin() + size / 2, group.end());
      group.resize(size / 2);
    }
    if (!group.empty()) again.push_back(std::move(group));
    return absl::OkStatus();
  }

  // Runs all tests without each group, until its hunks are settled.
  absl::Status TryTogether(std::vector<HunkGroup> groups) {
    while (!groups.empty()) {
      std::vector<HunkTrial> trials;
      for (HunkGroup& group : std::exchange(groups, {})) trials.push_back({std::move(group)});
      ASSIGN_OR_RETURN(const std::vector<Harm> harms, Run(trials));
      for (size_t i = 0; i < trials.size(); ++i) {
        const HunkGroup& group = trials[i].undone;
        if (group.size() > 1 && harms[i].any()) {
          RETURN_IF_ERROR(Attribute(group, harms[i], groups));
        } else {
          for (const size_t hunk : group) Settle(hunk, harms[i]);
        }
      }
    }
    return absl::OkStatus();
  }

  const HunkSearch& search_;
  const Results head_;
  const Ids fixed_;
  const Ids flaky_;
  // The tests that have a say.
  std::vector<const v1::TestResult*> steady_;
  // The most tests that are selected for one hunk at a time.
  size_t share_ = 0;
  std::set<std::string> passed_apart_;
  // The time of the quickest selection so far.
  std::optional<int64_t> start_up_ms_;
  std::vector<v1::Hunk> found_;
};

}  // namespace

absl::StatusOr<std::vector<v1::Hunk>> SearchHunks(const HunkSearch& search) {
  if (search.hunks == 0) return std::vector<v1::Hunk>();
  return HunkSearcher(search).Search();
}

}  // namespace fixrunner::orchestrator
