#include "orchestrator/ecosystems/narrowing.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace fixrunner::orchestrator {
namespace {

// What ReportBuilder adds to a repeated id.
bool IsRepeatMark(absl::string_view text) {
  return absl::ConsumePrefix(&text, " (") && absl::ConsumeSuffix(&text, ")") &&
         std::ranges::all_of(text, absl::ascii_isdigit);
}

class Selector {
 public:
  Selector(const Project& project, const TestSelection& selection)
      : project_(project),
        selection_(selection),
        files_(selection.files.begin(), selection.files.end()),
        ids_(selection.ids.begin(), selection.ids.end()) {}

  bool IsControl(const v1::TestResult& test) const {
    const std::string lower = absl::AsciiStrToLower(test.id());
    return std::ranges::any_of(selection_.controls,
                               [&](const auto& name) { return absl::StrContains(lower, name); });
  }

  bool Wants(const v1::TestResult& test) {
    bool wanted = files_.contains(test.file());
    any_file_matched_ |= wanted;
    const absl::string_view id = test.id();
    for (size_t end = 1; end <= id.size(); ++end) {
      if (end < id.size() && absl::ascii_isalnum(id[end])) continue;
      const absl::string_view start = id.substr(0, end);
      const bool is_file = test.file().empty() && files_.contains(start);
      if ((!is_file && !ids_.contains(start)) || !IsPartOf(id, start)) continue;
      any_file_matched_ |= is_file;
      matched_ids_.emplace(start);
      wanted = true;
    }
    return wanted;
  }

  bool WantsGroup(const v1::TestResult& group, absl::string_view prefix) {
    const auto holds = [&](absl::string_view name) {
      return IsPartOf(name, group.id()) || (!prefix.empty() && absl::StartsWith(name, prefix));
    };
    bool wanted = Wants(group);
    for (const std::string& id : selection_.ids) {
      if (!holds(id)) continue;
      matched_ids_.insert(id);
      wanted = true;
    }
    const auto holds_file = [&](const std::string& path) {
      // A module that does not load may be known only by its dotted name.
      return holds(path) || absl::StrContains(absl::StrReplaceAll("/" + path, {{"/", "."}}),
                                              absl::StrCat(".", group.id(), "."));
    };
    bool has_file = std::ranges::any_of(selection_.files, holds_file);
    for (const Framework* framework : FrameworksOf(project_)) {
      for (const std::string& path : framework->FilesOf(project_, group)) {
        has_file |= files_.contains(path);
      }
    }
    any_file_matched_ |= has_file;
    return wanted || has_file;
  }

  // A folder brings files that hold no tests, so files are missed only all together.
  std::vector<std::string> Unmatched() const {
    std::vector<std::string> names;
    if (!any_file_matched_) names = selection_.files;
    for (const std::string& id : selection_.ids) {
      if (!matched_ids_.contains(id)) names.push_back(id);
    }
    return names;
  }

 private:
  const Project& project_;
  const TestSelection& selection_;
  const std::set<absl::string_view> files_;
  const std::set<absl::string_view> ids_;
  std::set<std::string> matched_ids_;
  bool any_file_matched_ = false;
};

}  // namespace

bool IsPartOf(absl::string_view id, absl::string_view whole) {
  if (!absl::ConsumePrefix(&id, whole)) return false;
  if (id.empty() || absl::StartsWith(id, " > ") || IsRepeatMark(id)) return true;
  // These names are free text, in which no other sign divides anything.
  if (absl::StrContains(whole, " > ")) return false;
  if (absl::StartsWith(id, "::") || absl::StartsWith(id, " [") || absl::StartsWith(id, " - ")) {
    return true;
  }
  // See TestNames.
  if (id.front() == ' ') return std::ranges::count(whole, '[') > std::ranges::count(whole, ']');
  if (id.front() == '[' || id.front() == '(') return true;
  return absl::StrContains(whole, "::") ? id.front() == '/' : id.front() == '.';
}

void Narrow(const Project& project, const TestSelection& selection, TestReport& report) {
  if (selection.empty()) return;
  Selector selector(project, selection);
  std::set<std::string> wanted;
  for (const v1::TestResult& test : report.tests) {
    const auto group = report.failed_groups.find(test.id());
    if (group == report.failed_groups.end() ? selector.Wants(test)
                                            : selector.WantsGroup(test, group->second)) {
      wanted.insert(test.id());
    }
  }
  const bool only_groups_ran = report.tests.size() == report.failed_groups.size();
  if (wanted.empty() && only_groups_ran && !report.tests.empty()) return;

  std::erase_if(report.tests, [&](const v1::TestResult& test) {
    if (wanted.contains(test.id()) || selector.IsControl(test)) return false;
    report.unselected_failures += test.status() == v1::TestResult::STATUS_FAILED ? 1 : 0;
    report.failed_groups.erase(test.id());
    return true;
  });
  report.unmatched = selector.Unmatched();
  // An exit code cannot speak for some of the tests.
  report.expected = true;
}

}  // namespace fixrunner::orchestrator
