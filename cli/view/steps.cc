#include "cli/view/steps.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/json/enum_names.h"
#include "api/rules/run_request.h"
#include "cli/view/candidates.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

constexpr size_t kMaxCommandWidth = 60;
constexpr int kFilesNamed = 3;

std::string Row(absl::string_view mark, absl::string_view name, absl::string_view subject,
                const std::vector<std::string>& facts, Style style, bool of_check = false) {
  return absl::StrFormat("  %s %-*s %s%s%s\n", mark, of_check ? 19 : 10, name, subject,
                         subject.empty() || facts.empty() ? "" : "  ",
                         style.Paint(Tone::kQuiet, absl::StrJoin(facts, " · ")));
}

std::string ShortCommand(const v1::CommandResult& command) {
  return Shortened(CommandLine(command.argv()), kMaxCommandWidth);
}

std::string ExitText(const v1::Exit& exit) {
  switch (exit.outcome()) {
    case v1::OUTCOME_EXITED:
      return absl::StrCat("exit ", exit.code());
    case v1::OUTCOME_SIGNALLED:
      return "killed by " + PrintableLine(exit.signal());
    case v1::OUTCOME_TIMED_OUT:
      return "timed out";
    default:
      return exit.detail().empty() ? EnumName(exit.outcome()) : PrintableLine(exit.detail());
  }
}

std::string Mark(bool passed, Style style) {
  return passed ? style.Paint(Tone::kGood, "✓") : style.Paint(Tone::kBad, "✗");
}

// What a further command ran on. Empty for an install's.
std::string TreeOf(const v1::Check& check, bool of_check) {
  switch (check.kind()) {
    case v1::Check::KIND_CONFIRM_BASELINE:
    case v1::Check::KIND_BASELINE_BUILD:
      return of_check ? "base" : "without the patch";
    case v1::Check::KIND_CONFIRM_CANDIDATE:
      return of_check ? "head" : "with the patch";
    case v1::Check::KIND_WITHOUT_CHANGE:
      return "without the change";
    case v1::Check::KIND_OLD_TESTS:
      return "old tests";
    case v1::Check::KIND_WITHOUT_HUNK:
      return "without " + PrintableLine(check.subject());
    case v1::Check::KIND_CONFIRM_REPRODUCTION:
      return check.subject().empty() ? "without a fix" : "with " + PrintableLine(check.subject());
    case v1::Check::KIND_TARGETS_FIRST:
      return "targets";
    case v1::Check::KIND_OTHER_CANDIDATE:
      return "the tests of " + PrintableLine(check.subject());
    default:
      return "";
  }
}

}  // namespace

std::string StepName(v1::Phase phase, bool of_check) {
  if (phase == v1::PHASE_INITIAL_TEST) return of_check ? "base" : "baseline";
  if (phase == v1::PHASE_AFTER_PATCH) return of_check ? "head" : "verify";
  return EnumName(phase);
}

std::string StepName(const v1::Check& check, bool of_check) {
  if (check.kind() == v1::Check::KIND_WITHOUT_HUNK) return "hunk";
  if (check.round() > 0) return absl::StrCat("confirm ", check.round());
  if (check.kind() == v1::Check::KIND_CONFIRM_REPRODUCTION) return "probe";
  if (check.kind() == v1::Check::KIND_OTHER_CANDIDATE) return "compare";
  if (check.kind() == v1::Check::KIND_BASELINE_BUILD) return "build";
  if (check.kind() == v1::Check::KIND_WITHOUT_CHANGE && !of_check) return "new tests";
  const std::string tree = TreeOf(check, of_check);
  return tree.empty() ? EnumName(check.kind()) : tree;
}

bool Succeeded(const v1::CommandResult& command) {
  return command.exit().outcome() == v1::OUTCOME_EXITED && command.exit().code() == 0;
}

std::string AttemptLine(const v1::Attempt& attempt, Style style, bool of_check) {
  const std::string name = StepName(attempt.phase(), of_check);
  const bool passed = attempt.status() == v1::RUN_STATUS_PASSED;
  if (!attempt.has_command()) {
    if (attempt.phase() == v1::PHASE_SOLUTION &&
        (passed || attempt.status() == v1::RUN_STATUS_FAILED)) {
      return Row(Mark(passed, style), name, "", {passed ? "in the transcript" : "timed out"},
                 style);
    }
    const bool running = attempt.status() == v1::RUN_STATUS_RUNNING;
    return Row(style.Paint(Tone::kQuiet, "-"), name, "", {running ? "running" : "did not finish"},
               style, of_check);
  }
  const v1::CommandResult& command = attempt.command();
  const bool counts_say_why =
      of_check && attempt.tests().failed() > 0 && command.exit().outcome() == v1::OUTCOME_EXITED;
  std::vector<std::string> facts;
  if (!Succeeded(command) && !counts_say_why) facts.push_back(ExitText(command.exit()));
  if (attempt.has_tests()) facts.push_back(CountsText(attempt.tests()));
  facts.push_back(attempt.cached() ? "cached" : DurationText(command.exit().duration_ms()));
  // Tests that are meant to fail are judged only once they have run again.
  const bool neutral = attempt.phase() == v1::PHASE_REPRODUCE;
  // A verifier's exit code says nothing.
  const bool is_good = attempt.phase() == v1::PHASE_VERIFIER ? passed : Succeeded(command);
  return Row(neutral ? style.Paint(Tone::kQuiet, "·") : Mark(is_good, style), name,
             of_check ? "" : ShortCommand(command), facts, style, of_check);
}

std::string CheckLine(const v1::Attempt& attempt, const v1::Check& check, Style style,
                      bool of_check) {
  const v1::CommandResult& command = check.command();
  const std::string name = StepName(check, of_check);
  const std::string tree = TreeOf(check, of_check);
  std::vector<std::string> facts;
  if (!tree.empty() && tree != name) facts.push_back(tree);
  // In these runs of the tests a failure is neither good nor bad. Some hold tests that must fail.
  const bool neutral = !tree.empty() && check.kind() != v1::Check::KIND_BASELINE_BUILD &&
                       command.exit().outcome() == v1::OUTCOME_EXITED;
  if (neutral ? !check.has_tests() : !Succeeded(command)) facts.push_back(ExitText(command.exit()));
  if (check.has_tests()) facts.push_back(CountsText(check.tests()));
  const bool cached = attempt.cached() || check.cached();
  facts.push_back(cached ? "cached" : DurationText(command.exit().duration_ms()));
  return Row(neutral ? style.Paint(Tone::kQuiet, "·") : Mark(Succeeded(command), style), name,
             of_check ? "" : ShortCommand(command), facts, style, of_check);
}

std::string HunksLine(const v1::Attempt& attempt, Style style, bool of_check) {
  const auto runs =
      std::ranges::count(attempt.checks(), v1::Check::KIND_WITHOUT_HUNK, &v1::Check::kind);
  if (runs == 0) return "";
  return Row(style.Paint(Tone::kQuiet, "·"), "hunks", "",
             {"undone in " + Counted(runs, "run") + " of the tests"}, style, of_check);
}

std::string ReproductionLine(const v1::Attempt& attempt, Style style) {
  if (attempt.phase() != v1::PHASE_REPRODUCE) return "";
  if (attempt.status() == v1::RUN_STATUS_PASSED) {
    return Row(style.Paint(Tone::kGood, "✓"), "frozen", "the new tests show the bug", {}, style);
  }
  if (attempt.status() != v1::RUN_STATUS_FAILED) return "";
  return Row(style.Paint(Tone::kBad, "✗"), "refused", "the new tests do not show the bug", {},
             style);
}

std::string PatchLine(const v1::PatchSummary& patch, Style style, bool of_check) {
  const Strings& files = patch.changed_files();
  std::vector<std::string> facts;
  if (files.size() > kFilesNamed) {
    facts.push_back(Counted(files.size(), "file"));
  } else if (!files.empty()) {
    facts.push_back(PrintableLine(absl::StrJoin(files, ", ")));
  }
  return Row(style.Paint(Tone::kAccent, "»"), of_check ? "change" : "patch",
             of_check ? "" : PrintableLine(patch.summary()), facts, style, of_check);
}

std::string StepLines(const v1::Run& run, Style style, bool each_hunk) {
  const bool of_check = run.has_check();
  std::map<int, std::string> by_candidate;
  for (const v1::Attempt& attempt : run.attempts()) {
    std::string& text = by_candidate[attempt.candidate()];
    text += AttemptLine(attempt, style, of_check);
    for (const v1::Check& check : attempt.checks()) {
      if (!each_hunk && check.kind() == v1::Check::KIND_WITHOUT_HUNK) continue;
      text += CheckLine(attempt, check, style, of_check);
    }
    if (!each_hunk) text += HunksLine(attempt, style, of_check);
    text += ReproductionLine(attempt, style);
    if (attempt.has_patch()) text += PatchLine(attempt.patch(), style, of_check);
  }
  std::string all;
  for (const auto& [candidate, text] : by_candidate) all += OfCandidate(candidate, text);
  return all;
}

std::string SetUpLines(const v1::Run& run, const v1::RunRequest& given, const Strings& from_file,
                       Style style) {
  const auto is_from_file = [&](absl::string_view key) {
    return std::ranges::count(from_file, key) > 0;
  };
  const auto line = [&](absl::string_view key, const std::string& value, bool was_given) {
    if (value.empty()) return std::string();
    std::vector<std::string> facts;
    if (is_from_file(key) || !was_given)
      facts.emplace_back(is_from_file(key) ? kProjectFileName : "detected");
    return Row(" ", key, value, facts, style);
  };
  const auto command = [&](absl::string_view key, const v1::Argv& argv, bool was_given) {
    if (!argv.words().empty()) return line(key, CommandLine(argv.words()), was_given);
    if (run.has_check()) return std::string();
    return Row(" ", key, "", {was_given || is_from_file(key) ? "skipped" : "none detected"}, style);
  };
  std::set<std::string> variables;
  for (const auto& [name, value] : run.env()) {
    variables.insert(Shortened(ShellWord(absl::StrCat(name, "=", value)), kMaxCommandWidth));
  }
  const v1::Commands& commands = run.commands();
  return line("base", PrintableLine(run.check().base()), true) +
         line("head", PrintableLine(run.check().head()), true) +
         line("image", PrintableLine(run.image()), true) +
         line("directory", PrintableLine(run.directory()), !given.directory().empty()) +
         command("install", commands.install(), given.commands().has_install()) +
         command("test", commands.test(), given.commands().has_test()) +
         command("build", commands.build(), given.commands().has_build()) +
         line("env", absl::StrJoin(variables, " "), true) +
         line("as of", PrintableLine(run.as_of()), true) +
         line("only", Shortened(CommandLine(run.only()), kMaxCommandWidth), true);
}

}  // namespace fixrunner::cli
