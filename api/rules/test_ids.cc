#include "api/rules/test_ids.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace fixrunner {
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

}  // namespace

void TestNames::Add(const v1::TestResult& test) {
  if (ids_.insert(test.id()).second) unindexed_.push_back(&test);
}

std::vector<std::string> TestNames::Find(const std::string& name) {
  std::vector<std::string> ids;
  if (ids_.contains(name)) ids.push_back(name);
  if (std::ranges::count(name, '[') > std::ranges::count(name, ']')) {
    const std::string start = name + " ";
    for (auto id = ids_.lower_bound(start); id != ids_.end() && absl::StartsWith(*id, start);
         ++id) {
      ids.emplace_back(*id);
    }
  }
  if (!ids.empty()) return ids;
  for (const v1::TestResult* test : std::exchange(unindexed_, {})) {
    for (const std::string& other : OtherNamesOf(*test)) by_name_[other].push_back(test->id());
  }
  for (const std::string& reading : ReadingsOf(name)) {
    if (const auto found = by_name_.find(reading); found != by_name_.end()) return found->second;
  }
  return {};
}

}  // namespace fixrunner
