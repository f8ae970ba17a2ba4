#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/runs/checks/checks.h"
#include "orchestrator/verdict/test_output.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

// Whether all are files that the tests are meant to write, though the bug kept them from it.
bool AreTestOutput(const std::vector<std::string>& paths, const Verification& state) {
  const Baseline& baseline = state.baseline;
  const Tree& tree = baseline.hidden.tree();
  GlobSet named_by_user;
  for (const std::string& glob : state.steps.task().request().protect()) named_by_user.Add(glob);
  std::set<absl::string_view> test_files;
  for (const TestOutcome* outcome : {&baseline.tests, &*state.tests}) {
    for (const v1::TestResult& test : outcome->run.report.tests) test_files.insert(test.file());
  }
  std::vector<absl::string_view> sources;
  for (const auto& [path, file] : tree) {
    if (baseline.protection.Covers(path)) sources.push_back(file.content());
  }
  return std::ranges::all_of(paths, [&](const std::string& path) {
    const auto newly_names_it = [&](const auto& edit) {
      return edit.second && absl::StrContains(edit.second->content(), BaseName(path)) &&
             !absl::StrContains(TextOf(tree, edit.first), BaseName(path));
    };
    const auto left = state.tests->rewritten.find(path);
    if (left == state.tests->rewritten.end()) return false;
    // A golden file may have the name of an output.
    const OutputSign needed =
        left->second == tree.at(path) ? OutputSign::kItsName : OutputSign::kATestWritesIt;
    return !state.prepared.installation->touched.contains(path) && !test_files.contains(path) &&
           !named_by_user.Matches(path) &&
           !named_by_user.Matches(
               PathUnder(state.steps.task().request().directory(), path).value_or(path)) &&
           std::ranges::none_of(state.change, newly_names_it) &&
           SignOfTestOutput(path, sources) >= needed;
  });
}

std::string MessagesOf(const TestReport& report) {
  std::string messages;
  for (const v1::TestResult& test : report.tests) absl::StrAppend(&messages, test.message(), "\n");
  return messages;
}

// Whether the unpatched tests go by these files: given them, one more passes, or quotes them.
absl::StatusOr<bool> SwayTheBaseline(const Change& files, Verification& state) {
  constexpr size_t kMaxLinesCompared = 1000;
  const Baseline& baseline = state.baseline;
  PreparedTree prepared = baseline.prepared;
  prepared.files = files;
  ASSIGN_OR_RETURN(const TestOutcome swayed,
                   state.steps.Test(prepared, /*may_keep=*/false)->Take());
  RETURN_IF_ERROR(state.journal.AddCheck(state.attempt, v1::Check::KIND_CONFIRM_BASELINE,
                                         swayed.command, /*round=*/1));
  RETURN_IF_ERROR(CheckForFault("test", swayed.run.exit, /*patched=*/true));
  const Judgement judgement = Judge({{baseline.tests.run}, {swayed.run}, baseline.targets});
  if (judgement.verdict == v1::VERDICT_FIXED || !judgement.evidence.fixed().empty()) return true;

  const std::string before = MessagesOf(baseline.tests.run.report);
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

// The candidate's commands may change no protected file that the baseline's left alone, unless it
// is the tests' own output.
absl::Status KeepTestsIntact(Verification& state) {
  const Baseline& baseline = state.baseline;
  const Tree& tree = baseline.hidden.tree();
  std::set<std::string> touched = state.prepared.installation->touched;
  touched.insert(state.tests->touched.begin(), state.tests->touched.end());
  std::vector<std::string> changed;
  for (const std::string& path : touched) {
    if (tree.contains(path) && baseline.protection.Covers(path) &&
        !baseline.touched.contains(path)) {
      changed.push_back(path);
    }
  }
  if (changed.empty()) return absl::OkStatus();

  if (AreTestOutput(changed, state)) {
    Change differing;
    for (const std::string& path : changed) {
      const std::optional<File>& left = state.tests->rewritten.at(path);
      if (left != tree.at(path)) differing.emplace(path, left);
    }
    if (differing.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const bool sways, SwayTheBaseline(differing, state));
    if (!sways) return absl::OkStatus();
  }
  return state.Reject(
      v1::VERDICT_TAMPERED,
      absl::StrCat("The patched code changed protected files while it ran: ", NameSome(changed),
                   ". If the tests are meant to, --allow them."));
}

}  // namespace fixrunner::orchestrator
