#include "cli/view/steps.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/json/enum_names.h"
#include "api/rules/run_request.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

constexpr size_t kMaxCommandWidth = 60;
constexpr int kFilesNamed = 3;

std::string Row(absl::string_view mark, absl::string_view name, absl::string_view subject,
                const std::vector<std::string>& facts, Style style) {
  return absl::StrFormat("  %s %-10s %s%s%s\n", mark, name, subject,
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

std::string CountsText(const v1::TestCounts& counts) {
  std::string text = absl::StrCat(counts.passed(), " passed");
  if (counts.failed() > 0) absl::StrAppend(&text, ", ", counts.failed(), " failed");
  if (counts.skipped() > 0) absl::StrAppend(&text, ", ", counts.skipped(), " skipped");
  return text;
}

std::string Mark(const v1::CommandResult& command, Style style) {
  return Succeeded(command) ? style.Paint(Tone::kGood, "✓") : style.Paint(Tone::kBad, "✗");
}

}  // namespace

std::string StepName(v1::Phase phase) {
  if (phase == v1::PHASE_INITIAL_TEST) return "baseline";
  return phase == v1::PHASE_AFTER_PATCH ? "verify" : EnumName(phase);
}

std::string StepName(const v1::Check& check) {
  switch (check.kind()) {
    case v1::Check::KIND_CONFIRM_BASELINE:
    case v1::Check::KIND_CONFIRM_CANDIDATE:
      return absl::StrCat("confirm ", check.round());
    case v1::Check::KIND_BASELINE_BUILD:
      return "build";
    default:
      return EnumName(check.kind());
  }
}

bool Succeeded(const v1::CommandResult& command) {
  return command.exit().outcome() == v1::OUTCOME_EXITED && command.exit().code() == 0;
}

std::string AttemptLine(const v1::Attempt& attempt, Style style) {
  const std::string name = StepName(attempt.phase());
  if (!attempt.has_command()) {
    const bool running = attempt.status() == v1::RUN_STATUS_RUNNING;
    return Row(style.Paint(Tone::kQuiet, "-"), name, "", {running ? "running" : "did not finish"},
               style);
  }
  const v1::CommandResult& command = attempt.command();
  std::vector<std::string> facts;
  if (!Succeeded(command)) facts.push_back(ExitText(command.exit()));
  if (attempt.has_tests()) facts.push_back(CountsText(attempt.tests()));
  facts.push_back(attempt.cached() ? "cached" : DurationText(command.exit().duration_ms()));
  return Row(Mark(command, style), name, ShortCommand(command), facts, style);
}

std::string CheckLine(const v1::Attempt& attempt, const v1::Check& check, Style style) {
  const v1::CommandResult& command = check.command();
  const bool patched = check.kind() == v1::Check::KIND_CONFIRM_CANDIDATE;
  const bool confirms = patched || check.kind() == v1::Check::KIND_CONFIRM_BASELINE;
  std::vector<std::string> facts;
  if (confirms || check.kind() == v1::Check::KIND_BASELINE_BUILD) {
    facts.emplace_back(patched ? "with the patch" : "without the patch");
  }
  // A confirming run holds tests that must fail, so its exit code says nothing.
  const bool neutral = confirms && command.exit().outcome() == v1::OUTCOME_EXITED;
  if (!neutral && !Succeeded(command)) facts.push_back(ExitText(command.exit()));
  facts.push_back(attempt.cached() ? "cached" : DurationText(command.exit().duration_ms()));
  return Row(neutral ? style.Paint(Tone::kQuiet, "·") : Mark(command, style), StepName(check),
             ShortCommand(command), facts, style);
}

std::string PatchLine(const v1::PatchSummary& patch, Style style) {
  const Strings& files = patch.changed_files();
  std::vector<std::string> facts;
  if (files.size() > kFilesNamed) {
    facts.push_back(Counted(files.size(), "file"));
  } else if (!files.empty()) {
    facts.push_back(PrintableLine(absl::StrJoin(files, ", ")));
  }
  return Row(style.Paint(Tone::kAccent, "»"), "patch", PrintableLine(patch.summary()), facts,
             style);
}

std::string StepLines(const v1::Run& run, Style style) {
  std::string text;
  for (const v1::Attempt& attempt : run.attempts()) {
    text += AttemptLine(attempt, style);
    for (const v1::Check& check : attempt.checks()) text += CheckLine(attempt, check, style);
    if (attempt.has_patch()) text += PatchLine(attempt.patch(), style);
  }
  return text;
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
    return Row(" ", key, "", {was_given || is_from_file(key) ? "skipped" : "none detected"}, style);
  };
  std::set<std::string> variables;
  for (const auto& [name, value] : run.env()) {
    variables.insert(Shortened(ShellWord(absl::StrCat(name, "=", value)), kMaxCommandWidth));
  }
  const v1::Commands& commands = run.commands();
  return line("directory", PrintableLine(run.directory()), !given.directory().empty()) +
         command("install", commands.install(), given.commands().has_install()) +
         command("test", commands.test(), given.commands().has_test()) +
         command("build", commands.build(), given.commands().has_build()) +
         line("env", absl::StrJoin(variables, " "), true) +
         line("as of", PrintableLine(run.as_of()), true) +
         line("only", Shortened(CommandLine(run.only()), kMaxCommandWidth), true);
}

}  // namespace fixrunner::cli
