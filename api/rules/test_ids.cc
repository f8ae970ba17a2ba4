#include "api/rules/test_ids.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace fixrunner {

std::vector<std::string> TestsNamedBy(const std::string& id,
                                      const std::set<absl::string_view>& known) {
  std::vector<std::string> tests;
  if (known.contains(id)) tests.push_back(id);
  if (std::ranges::count(id, '[') > std::ranges::count(id, ']')) {
    const std::string start = id + " ";
    for (auto test = known.lower_bound(start);
         test != known.end() && absl::StartsWith(*test, start); ++test) {
      tests.emplace_back(*test);
    }
  }
  if (tests.empty()) tests.push_back(id);
  return tests;
}

}  // namespace fixrunner
