#include "cli/view/result.h"

#include <algorithm>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "cli/view/steps.h"
#include "cli/view/summary.h"

namespace fixrunner::cli {
namespace {

constexpr int kItemsListed = 10;
constexpr size_t kOneLineBytes = 90;
constexpr int64_t kMaxDiffLines = 80;
constexpr size_t kMaxDiffBytes = 16'000;

std::string Heading(absl::string_view title, absl::string_view aside, Style style) {
  return absl::StrCat("\n", style.Paint(Tone::kStrong, title), aside.empty() ? "" : "  ",
                      style.Paint(Tone::kQuiet, aside), "\n");
}

// A long message has its first sentence beside the verdict, and the rest below.
std::string InTwoLines(std::string message) {
  if (message.size() <= kOneLineBytes) return message;
  int depth = 0;
  for (size_t i = 0; i + 1 < message.size() && message[i] != '\n'; ++i) {
    depth += (message[i] == '(') - (message[i] == ')');
    if (depth == 0 && message[i] == '.' && message[i + 1] == ' ')
      return message.replace(i + 1, 1, "\n");
  }
  return message;
}

std::string List(const v1::Run& run, const Summary::Section& section, bool whole, Style style) {
  const size_t count = section.items.size();
  const size_t shown = whole ? count : std::min<size_t>(count, kItemsListed);
  std::string text = Heading(absl::StrCat(section.title, " (", count, ")"), section.meaning, style);
  for (const Summary::Item& item : std::span(section.items).first(shown)) {
    absl::StrAppend(&text, "  ", style.Paint(section.tone, item.name),
                    item.remark.empty() ? "" : "  ", style.Paint(Tone::kQuiet, item.remark), "\n");
    for (const std::string& line : whole && !item.message.empty() ? item.message : item.gist) {
      absl::StrAppend(&text, "      ", line, "\n");
    }
  }
  if (shown < count) {
    absl::StrAppend(&text, "  and ", count - shown, " more: ", ShowCommand(run, "--verbose"), "\n");
  }
  return text;
}

std::string AllowAdvice(const Strings& paths) {
  if (paths.empty()) return "";
  std::string text = "  To allow them:";
  for (int i = 0; i < std::min(paths.size(), kItemsListed); ++i) {
    const std::string glob = absl::StrReplaceAll(
        paths[i], {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}, {"{", "\\{"}});
    // A glob with no slash would match the name in every folder.
    absl::StrAppend(&text, " --allow ",
                    ShellWord(absl::StrContains(glob, '/') ? glob : "./" + glob));
  }
  return text + "\n";
}

std::string Notes(const Summary& summary, Style style) {
  std::string text;
  for (const auto& [label, caution, body] : summary.notes) {
    absl::StrAppend(&text, style.Paint(caution ? Tone::kCaution : Tone::kQuiet, label),
                    std::string(11 - label.size(), ' '), body, "\n");
  }
  return text.empty() ? "" : "\n" + text;
}

std::string FailingLog(const v1::Run& run, const Summary& summary, Style style) {
  if (summary.output.empty()) return "";
  std::string text = Heading("End of the output of " + summary.failed_command,
                             "all of it: " + ShowCommand(run, "--logs"), style);
  for (const std::string& line : summary.output) {
    absl::StrAppend(&text, style.Paint(Tone::kQuiet, "  │ "), line, "\n");
  }
  return text;
}

std::string Change(const v1::Run& run, Style style) {
  // Whoever asks for a check has the change already.
  if (run.diff().empty() || run.has_check()) return "";
  const bool verified = run.verdict() == v1::VERDICT_FIXED;
  if (verified && run.diff().size() <= kMaxDiffBytes &&
      std::ranges::count(run.diff(), '\n') <= kMaxDiffLines) {
    return Heading("Verified change", "", style) + DiffText(run.diff(), style);
  }
  return Heading((verified ? "Verified change: " : "Change judged: ") + DiffSize(run.diff()),
                 ShowCommand(run, "--diff"), style);
}

std::string LogOf(absl::string_view step, const v1::CommandResult& command, Style style) {
  std::string text;
  const auto add = [&](absl::string_view stream, const std::string& output) {
    if (output.empty()) return;
    absl::StrAppend(&text,
                    Heading(absl::StrCat(step, ": ", CommandLine(command.argv())), stream, style),
                    absl::StripSuffix(PrintableLog(output), "\n"), "\n");
  };
  add("(stdout)", command.stdout());
  add("(stderr)", command.stderr());
  return text;
}

}  // namespace

std::string ResultText(const v1::Run& run, Style style, bool whole) {
  const Summary summary = Summarise(run);
  const bool is_doubtful =
      run.verdict() == v1::VERDICT_UNPROVEN && run.status() == v1::RUN_STATUS_PASSED;
  const std::string state = style.Paint(is_doubtful ? Tone::kCaution : StateTone(run.status()),
                                        StateName(run.status(), run.verdict()));
  std::string text =
      absl::StrCat(style.Paint(Tone::kStrong, state), summary.message.empty() ? "" : ": ",
                   InTwoLines(summary.message), "\n");
  for (const Summary::Section& section : summary.sections) text += List(run, section, whole, style);
  return absl::StrCat(text, AllowAdvice(run.evidence().set_aside()),
                      FailingLog(run, summary, style), Change(run, style), Notes(summary, style));
}

std::string LogsText(const v1::Run& run, Style style) {
  std::string text;
  for (const v1::Attempt& attempt : run.attempts()) {
    const std::string whose =
        attempt.candidate() == 0 ? "" : absl::StrCat("[", attempt.candidate(), "] ");
    text += LogOf(whose + StepName(attempt.phase(), run.has_check()), attempt.command(), style);
    for (const v1::Check& check : attempt.checks()) {
      text += LogOf(whose + StepName(check, run.has_check()), check.command(), style);
    }
  }
  return std::string(absl::StripPrefix(text, "\n"));
}

std::string DiffText(absl::string_view diff, Style style) {
  const std::string printable = PrintableText(diff);
  std::string text;
  for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(printable, "\n"), '\n')) {
    const char first = line.empty() ? ' ' : line[0];
    const Tone tone = first == '+' ? Tone::kGood : first == '-' ? Tone::kBad : Tone::kQuiet;
    absl::StrAppend(&text, first == ' ' ? std::string(line) : style.Paint(tone, line), "\n");
  }
  return text;
}

}  // namespace fixrunner::cli
