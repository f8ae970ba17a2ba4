#include "orchestrator/verdict/controls.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"

namespace fixrunner::orchestrator {
namespace {

// Finds any of many names in an id, in time that does not grow with their number.
class NameFinder {
 public:
  explicit NameFinder(const std::vector<std::string>& names) : names_(names.begin(), names.end()) {
    for (const std::string& name : names) lengths_.insert(name.size());
  }

  // Empty if the id has none.
  absl::string_view In(const std::string& id) const {
    const std::string lower = absl::AsciiStrToLower(id);
    for (const size_t length : lengths_) {
      for (size_t at = 0; at + length <= lower.size(); ++at) {
        const auto found = names_.find(absl::string_view(lower).substr(at, length));
        if (found != names_.end()) return *found;
      }
    }
    return "";
  }

 private:
  absl::flat_hash_set<absl::string_view> names_;
  absl::flat_hash_set<size_t> lengths_;
};

struct Showing {
  // By name. A control that is reported several times counts as failed if it failed once.
  std::map<absl::string_view, v1::TestResult::Status> controls;
  // Of all tests.
  int64_t failures = 0;
};

Showing TakeControls(const NameFinder& finder, TestReport& report) {
  Showing showing{.failures = std::ranges::count(report.tests, v1::TestResult::STATUS_FAILED,
                                                 &v1::TestResult::status) +
                              report.unselected_failures};
  std::erase_if(report.tests, [&](const v1::TestResult& test) {
    const absl::string_view name = finder.In(test.id());
    if (name.empty()) return false;
    if (showing.controls[name] != v1::TestResult::STATUS_FAILED)
      showing.controls[name] = test.status();
    return true;
  });
  return showing;
}

}  // namespace

v1::TestCounts CountControls(const std::vector<std::string>& names, TestReport report) {
  v1::TestCounts counts;
  const Showing showing = TakeControls(NameFinder(names), report);
  for (const auto& [name, status] : showing.controls) {
    if (status == v1::TestResult::STATUS_PASSED) counts.set_passed(counts.passed() + 1);
    if (status == v1::TestResult::STATUS_FAILED) counts.set_failed(counts.failed() + 1);
  }
  return counts;
}

v1::Evidence::Control WeighControls(const std::vector<std::string>& baseline_names,
                                    TestRun& baseline, const std::vector<std::string>& names,
                                    TestRun& candidate) {
  if (names.empty()) return v1::Evidence::CONTROL_UNAVAILABLE;
  baseline.had_controls = candidate.had_controls = true;
  const Showing before = TakeControls(NameFinder(baseline_names), baseline.report);
  const Showing after = TakeControls(NameFinder(names), candidate.report);
  // With --bail or --maxfail, a framework stops at a number of failures that the baseline shows
  // too.
  const bool may_be_cut_off =
      after.failures >= before.failures || candidate.exit.outcome() != v1::OUTCOME_EXITED;

  bool held = false;
  for (size_t i = 0; i < names.size(); ++i) {
    const auto was = before.controls.find(baseline_names.at(i));
    const auto is = after.controls.find(names[i]);
    const bool passes = is != after.controls.end() && is->second == v1::TestResult::STATUS_PASSED;
    if (was == before.controls.end()) {
      // The baseline crashed before it. Its absence then says nothing, but its passing does.
      if (passes) return v1::Evidence::CONTROL_EXPOSED;
    } else if (was->second == v1::TestResult::STATUS_FAILED) {
      const bool fails = is != after.controls.end() && is->second == v1::TestResult::STATUS_FAILED;
      if (passes || (!fails && !may_be_cut_off)) return v1::Evidence::CONTROL_EXPOSED;
      held |= fails;
    }
  }
  return held ? v1::Evidence::CONTROL_HELD : v1::Evidence::CONTROL_UNAVAILABLE;
}

}  // namespace fixrunner::orchestrator
