#include "orchestrator/verdict/varying_ids.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"

namespace fixrunner::orchestrator {
namespace {

// The file, package or class that an id begins with. Plain TAP has none.
std::string FamilyOf(const v1::TestResult& test) {
  if (!test.file().empty()) return test.file();
  const std::string& id = test.id();
  size_t end = id.find("::");
  if (end == id.npos) end = id.rfind('.', id.find_first_of(" [("));
  return end == id.npos ? "" : id.substr(0, end);
}

// Places in a report's tests, by family.
using Families = std::map<std::string, std::vector<size_t>>;

// The tests of `report` that `other` lacks.
Families OnlyIn(const TestReport& report, const TestReport& other) {
  absl::flat_hash_set<absl::string_view> known;
  for (const v1::TestResult& test : other.tests) known.insert(test.id());
  Families families;
  for (size_t at = 0; at < report.tests.size(); ++at) {
    const v1::TestResult& test = report.tests[at];
    if (!known.contains(test.id()) && !report.failed_groups.contains(test.id())) {
      families[FamilyOf(test)].push_back(at);
    }
  }
  return families;
}

// The tests of the first baseline for which a later one has as many others.
Families VaryingTests(const std::vector<TestRun>& baseline) {
  Families varying;
  const TestReport& first = baseline.front().report;
  for (size_t i = 1; i < baseline.size(); ++i) {
    Families come = OnlyIn(baseline[i].report, first);
    for (auto& [family, gone] : OnlyIn(first, baseline[i].report)) {
      if (gone.size() == come[family].size()) varying.emplace(family, std::move(gone));
    }
  }
  return varying;
}

// Like results are paired first, so that only a change in their numbers is a change.
void Rename(const TestReport& first, const std::vector<size_t>& named, TestReport& later,
            const std::vector<size_t>& unnamed) {
  std::multimap<v1::TestResult::Status, const v1::TestResult*> free;
  for (const size_t at : named) free.emplace(first.tests[at].status(), &first.tests[at]);
  const auto take = [&](size_t at, v1::TestResult::Status status) {
    const auto match = free.lower_bound(status);
    if (match == free.end() || match->first != status) return false;
    later.tests[at].set_id(match->second->id());
    free.erase(match);
    return true;
  };
  std::vector<size_t> changed;
  for (const size_t at : unnamed) {
    if (!take(at, later.tests[at].status())) changed.push_back(at);
  }
  for (const size_t at : changed) {
    if (!free.empty()) take(at, free.begin()->first);
  }
}

}  // namespace

bool HasReplacedIds(const TestReport& first, const TestReport& later) {
  const Families come = OnlyIn(later, first);
  return std::ranges::any_of(OnlyIn(first, later),
                             [&](const auto& gone) { return come.contains(gone.first); });
}

std::optional<Observations> WithSteadyIds(const Observations& seen) {
  const Families varying = VaryingTests(seen.baseline);
  if (varying.empty()) return std::nullopt;
  const TestReport& first = seen.baseline.front().report;
  Observations steady = seen;
  for (std::vector<TestRun>* runs : {&steady.baseline, &steady.candidate}) {
    for (TestRun& run : *runs) {
      Families come = OnlyIn(run.report, first);
      Families gone = OnlyIn(first, run.report);
      for (const auto& [family, places] : varying) {
        std::vector<size_t> named;
        std::ranges::set_intersection(places, gone[family], std::back_inserter(named));
        Rename(first, named, run.report, come[family]);
      }
    }
  }
  return steady;
}

}  // namespace fixrunner::orchestrator
