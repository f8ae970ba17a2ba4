#include "orchestrator/verdict/named_tests.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/rules/test_ids.h"
#include "orchestrator/verdict/results.h"

namespace fixrunner::orchestrator {
namespace {

// With single spaces, and with Python 3.11's `test_x (module.Class.test_x)` as earlier ones have
// it.
std::string InOneSpelling(absl::string_view name) {
  std::string text(name);
  absl::RemoveExtraAsciiWhitespace(&text);
  const size_t space = text.find(" (");
  if (space == text.npos) return text;
  const std::string repeat = absl::StrCat(".", text.substr(0, space), ")");
  if (text.ends_with(repeat)) text.replace(text.size() - repeat.size(), repeat.size(), ")");
  return text;
}

absl::string_view FirstWordOf(absl::string_view id) { return id.substr(0, id.find(' ')); }

// What parse_log_pytest_options keeps: `t[/a/b.py]` is `t[/b.py]`.
std::string WithShortParameter(absl::string_view id) {
  id = FirstWordOf(id);
  const size_t open = id.find('[');
  const size_t close = id.rfind(']');
  if (close == id.npos || close < open) return std::string(id);
  absl::string_view parameter = id.substr(open + 1, close - open - 1);
  if (absl::StartsWith(parameter, "/") && !absl::StartsWith(parameter, "//") &&
      !absl::StrContains(parameter, '*')) {
    parameter.remove_prefix(parameter.rfind('/'));
  }
  return absl::StrCat(id.substr(0, open + 1), parameter, "]");
}

std::set<std::string> OtherNamesOf(const v1::TestResult& test) {
  std::set<std::string> names;
  const auto add = [&](const std::string& printed) {
    names.insert(InOneSpelling(printed));
    if (!absl::StrContains(FirstWordOf(printed), "::")) return;
    // pytest 3 does not print a class's instance, and Matplotlib's parser numbers the buttons.
    const std::string parsed = absl::StrReplaceAll(
        printed, {{"::()::", "::"}, {"MouseButton.LEFT", "1"}, {"MouseButton.RIGHT", "3"}});
    names.insert(
        {InOneSpelling(parsed), std::string(FirstWordOf(parsed)), WithShortParameter(parsed)});
  };
  add(test.id());
  std::ranges::for_each(test.printed_names(), add);
  return names;
}

// What a name may be, once the rest of its line in a log is taken away. The likeliest is first.
std::vector<std::string> ReadingsOf(absl::string_view name) {
  constexpr size_t kMaxBytes = 2000;
  constexpr size_t kMaxReadings = 20;
  std::vector<std::string> readings = {InOneSpelling(name)};
  if (name.size() > kMaxBytes) return readings;
  if (absl::StrContains(FirstWordOf(name), "::")) {
    // pytest says where an inherited test comes from, and a path starts where the repository was.
    readings.push_back(InOneSpelling(name.substr(0, name.find(" <- "))));
    if (!absl::StrContains(name, ' ')) readings.push_back(WithShortParameter(name));
    return readings;
  }
  // Output that did not end its line stands before unittest's name, and a subtest's values after.
  if (const size_t dots = name.rfind("..."); dots != name.npos) {
    readings.push_back(InOneSpelling(name.substr(dots + 3)));
  }
  for (size_t at = name.size(); at > 0 && (at = name.rfind("test", at - 1)) != name.npos;) {
    const size_t close = name.find(')', at);
    const bool is_inside_a_name =
        at > 0 && absl::StartsWith(name, "test") && at < FirstWordOf(name).size();
    if (close == name.npos || is_inside_a_name) continue;
    readings.push_back(InOneSpelling(name.substr(at, close + 1 - at)));
    if (readings.size() == kMaxReadings) break;
  }
  return readings;
}

// The reports must outlive it.
class NameIndex {
 public:
  explicit NameIndex(std::initializer_list<const TestReport*> reports) {
    for (const TestReport* report : reports) {
      for (const v1::TestResult& test : report->tests) {
        if (ids_.insert(test.id()).second) tests_.push_back(&test);
      }
    }
  }

  // Empty if no test has the name. Those that share a printed name are in the reports' order.
  std::vector<std::string> Find(const std::string& name) {
    std::vector<std::string> ids = TestsNamedBy(name, ids_);
    if (ids_.contains(ids.front())) return ids;
    // Most requests give only ids, and never get here.
    for (const v1::TestResult* test : std::exchange(tests_, {})) {
      for (const std::string& other : OtherNamesOf(*test)) by_name_[other].push_back(test->id());
    }
    for (const std::string& reading : ReadingsOf(name)) {
      if (const auto found = by_name_.find(reading); found != by_name_.end()) return found->second;
    }
    return {};
  }

 private:
  Ids ids_;
  // Those that are not yet in `by_name_`.
  std::vector<const v1::TestResult*> tests_;
  absl::flat_hash_map<std::string, std::vector<std::string>> by_name_;
};

// Reads lists that a benchmark made from its logs, in which the last line with a name counts.
class PublishedLists {
 public:
  PublishedLists(const TestReport& before, const TestReport& after)
      : groups_(before.failed_groups), index_({&after, &before}), before_(before), after_(after) {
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
  NameIndex index_;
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
  NameIndex index(reports);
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
