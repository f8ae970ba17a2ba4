#include "orchestrator/verdict/named_tests.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "api/rules/test_ids.h"
#include "orchestrator/verdict/results.h"

namespace fixrunner::orchestrator {
namespace {

TestNames NamesIn(std::initializer_list<const TestReport*> reports) {
  TestNames names;
  for (const TestReport* report : reports) {
    for (const v1::TestResult& test : report->tests) names.Add(test);
  }
  return names;
}

// Reads lists that a benchmark made from its logs, in which the last line with a name counts.
class PublishedLists {
 public:
  PublishedLists(const TestReport& before, const TestReport& after)
      : groups_(before.failed_groups),
        index_(NamesIn({&after, &before})),
        before_(before),
        after_(after) {
    for (const v1::TestResult& test : after.tests) {
      if (test.expected_to_fail()) expected_to_fail_.insert(test.id());
      if (!test.printed_names().empty()) printed_in_turn_.insert(test.id());
    }
  }

  WholeIds Targets(const std::vector<std::string>& names) {
    WholeIds targets;
    for (const std::string& name : names) {
      std::vector<std::string> ids = index_.Find(name);
      if (ids.empty()) ids.push_back(name);
      // pytest prints its failures last, so none of them can hide behind a pass.
      const std::string& last = ids.back();
      DropBystanders(printed_in_turn_.contains(last) && Passes(last) && before_.Of(last) != kPassed,
                     ids);
      targets.insert(ids.begin(), ids.end());
    }
    // To the benchmark, an expected failure is a pass. It proves nothing, so others must remain.
    const auto is_expected = [&](const std::string& id) { return expected_to_fail_.contains(id); };
    if (!std::ranges::all_of(targets, is_expected)) std::erase_if(targets, is_expected);
    return targets;
  }

  void AddMustStillPass(const std::string& name, ListedTests& listed) {
    std::vector<std::string> ids = index_.Find(name);
    if (ids.empty() && NeverLoads(name)) ids.push_back(name);
    if (ids.empty()) listed.unknown_names.push_back(name);
    DropBystanders(/*may_fail=*/true, ids);
    listed.must_still_pass.insert(ids.begin(), ids.end());
  }

 private:
  bool Passes(const std::string& id) const { return after_.Of(id) == kPassed; }

  // Whether the name is that of a test in a file which loads on neither side.
  bool NeverLoads(const std::string& name) const {
    return std::ranges::any_of(groups_, [&](const auto& group) {
      return !group.second.empty() && name.starts_with(group.second) &&
             after_.Of(group.first) == kFailed;
    });
  }

  // Of tests that share a name with one that passes, those that the patch makes no difference to.
  void DropBystanders(bool may_fail, std::vector<std::string>& ids) const {
    if (std::ranges::none_of(ids, [&](const std::string& id) { return Passes(id); })) return;
    std::erase_if(ids, [&](const std::string& id) {
      const TestStatus was = before_.Of(id);
      const TestStatus is = after_.Of(id);
      return (was == is || was == kAbsent) &&
             (is == v1::TestResult::STATUS_SKIPPED || (may_fail && is == kFailed));
    });
  }

  const std::map<std::string, std::string>& groups_;
  TestNames index_;
  const Results before_;
  const Results after_;
  absl::flat_hash_set<absl::string_view> expected_to_fail_;
  absl::flat_hash_set<absl::string_view> printed_in_turn_;
};

}  // namespace

WholeIds Resolve(const std::vector<std::string>& names,
                 std::initializer_list<const TestReport*> reports) {
  WholeIds ids;
  if (names.empty()) return ids;
  TestNames index = NamesIn(reports);
  for (const std::string& name : names) {
    const std::vector<std::string> found = index.Find(name);
    if (found.empty()) ids.insert(name);
    ids.insert(found.begin(), found.end());
  }
  return ids;
}

ListedTests ResolveLists(const Observations& seen) {
  const TestReport& before = seen.baseline.front().report;
  const TestReport& after = seen.candidate.front().report;
  if (!seen.lists_are_published) {
    return {Resolve(seen.targets, {&before, &after}),
            Resolve(seen.must_still_pass, {&before, &after})};
  }
  PublishedLists lists(before, after);
  ListedTests listed{.targets = lists.Targets(seen.targets)};
  for (const std::string& name : seen.must_still_pass) lists.AddMustStillPass(name, listed);
  return listed;
}

}  // namespace fixrunner::orchestrator
