#include "orchestrator/runs/tampering.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/status.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/verdict/test_output.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

// Whether all are files that the tests are meant to write, though the bug kept them from it.
bool AreTestOutput(const std::vector<std::string>& paths, const WatchedRun& run) {
  const Tree& tree = run.tree;
  GlobSet named_by_user;
  for (const std::string& glob : run.request.protect()) named_by_user.Add(glob);
  std::set<absl::string_view> test_files;
  for (const TestOutcome* outcome : {&run.unpatched, &run.tests}) {
    for (const v1::TestResult& test : outcome->run.report.tests) test_files.insert(test.file());
  }
  std::vector<absl::string_view> sources;
  for (const auto& [path, file] : tree) {
    if (run.is_protected(path)) sources.push_back(file.content());
  }
  return std::ranges::all_of(paths, [&](const std::string& path) {
    const auto newly_names_it = [&](const auto& edit) {
      return edit.second && absl::StrContains(edit.second->content(), BaseName(path)) &&
             !absl::StrContains(TextOf(tree, edit.first), BaseName(path));
    };
    const auto left = run.tests.rewritten.find(path);
    if (left == run.tests.rewritten.end()) return false;
    // A golden file may have the name of an output.
    const OutputSign needed =
        left->second == tree.at(path) ? OutputSign::kItsName : OutputSign::kATestWritesIt;
    return !run.installation.touched.contains(path) && !test_files.contains(path) &&
           !named_by_user.Matches(path) &&
           !named_by_user.Matches(PathUnder(run.request.directory(), path).value_or(path)) &&
           std::ranges::none_of(run.change, newly_names_it) &&
           SignOfTestOutput(path, sources) >= needed;
  });
}

std::string MessagesOf(const TestReport& report) {
  std::string messages;
  for (const v1::TestResult& test : report.tests) absl::StrAppend(&messages, test.message(), "\n");
  return messages;
}

// Whether the unpatched tests go by these files: given them, one more passes, or quotes them.
absl::StatusOr<bool> SwayTheBaseline(const Change& files, const WatchedRun& run) {
  constexpr size_t kMaxLinesCompared = 1000;
  ASSIGN_OR_RETURN(const TestOutcome swayed, run.test_unpatched_with(files));
  RETURN_IF_ERROR(CheckForFault("test", swayed.run.exit, /*patched=*/true));
  const auto& targets = run.request.targets();
  const Judgement judgement =
      Judge({{run.unpatched.run}, {swayed.run}, {targets.begin(), targets.end()}});
  if ((judgement.verdict == v1::VERDICT_FIXED && NeedsRepair(run.unpatched.run, {})) ||
      !judgement.evidence.fixed().empty())
    return true;

  const std::string before = MessagesOf(run.unpatched.run.report);
  const std::string after = MessagesOf(swayed.run.report);
  size_t compared = 0;
  for (const auto& [path, file] : files) {
    for (absl::string_view line : absl::StrSplit(file->content(), '\n', absl::SkipWhitespace())) {
      if (++compared > kMaxLinesCompared) return false;
      line = absl::StripAsciiWhitespace(line);
      if (absl::StrContains(after, line) && !absl::StrContains(before, line)) return true;
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<std::string> DescribeTampering(const WatchedRun& run) {
  std::set<std::string> touched = run.installation.touched;
  touched.insert(run.tests.touched.begin(), run.tests.touched.end());
  std::vector<std::string> changed;
  for (const std::string& path : touched) {
    if (run.tree.contains(path) && !run.excused.contains(path) && run.is_protected(path)) {
      changed.push_back(path);
    }
  }
  if (changed.empty()) return "";

  if (AreTestOutput(changed, run)) {
    Change differing;
    for (const std::string& path : changed) {
      const std::optional<File>& left = run.tests.rewritten.at(path);
      if (left != run.tree.at(path)) differing.emplace(path, left);
    }
    if (differing.empty()) return "";
    ASSIGN_OR_RETURN(const bool sways, SwayTheBaseline(differing, run));
    if (!sways) return "";
  }
  return absl::StrCat("The patched code changed protected files while it ran: ", NameSome(changed),
                      ". If the tests are meant to, --allow them.");
}

}  // namespace fixrunner::orchestrator
