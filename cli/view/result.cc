#include "cli/view/result.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "cli/view/steps.h"
#include "cli/view/transcript.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

constexpr int kItemsListed = 10;
constexpr size_t kTailLines = 20;
constexpr size_t kMaxLogLineBytes = 300;
constexpr int64_t kMaxDiffLines = 80;
constexpr size_t kMaxDiffBytes = 16'000;

std::string ShowHint(const v1::Run& run, absl::string_view flag) {
  return absl::StrCat("fixrunner show ", ShortId(run.id()), " ", flag);
}

std::string Heading(absl::string_view title, absl::string_view aside, Style style) {
  return absl::StrCat("\n", style.Paint(Tone::kStrong, title), aside.empty() ? "" : "  ",
                      style.Paint(Tone::kQuiet, aside), "\n");
}

std::string List(const v1::Run& run, absl::string_view title, const Strings& items, Tone tone,
                 Style style) {
  if (items.empty()) return "";
  std::string text = Heading(absl::StrCat(title, " (", items.size(), ")"), "", style);
  for (int i = 0; i < std::min(items.size(), kItemsListed); ++i) {
    absl::StrAppend(&text, "  ", style.Paint(tone, PrintableLine(items[i])), "\n");
  }
  if (items.size() > kItemsListed) {
    absl::StrAppend(&text, "  and ", items.size() - kItemsListed,
                    " more: ", ShowHint(run, "--json"), "\n");
  }
  return text;
}

std::string AllowAdvice(const Strings& paths) {
  if (paths.empty()) return "";
  std::string text =
      "  These decide what the tests check, so the edits were not applied. To allow them:\n ";
  for (int i = 0; i < std::min(paths.size(), kItemsListed); ++i) {
    const std::string glob = absl::StrReplaceAll(
        paths[i], {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}, {"{", "\\{"}});
    // A glob with no slash would match the name in every folder.
    absl::StrAppend(&text, " --allow ",
                    ShellWord(absl::StrContains(glob, '/') ? glob : "./" + glob));
  }
  return text + "\n";
}

std::string EvidenceLists(const v1::Run& run, Style style) {
  const v1::Evidence& evidence = run.evidence();
  return absl::StrCat(
      List(run, "Now passing", evidence.fixed(), Tone::kGood, style),
      List(run, "Unsteady without the patch", evidence.unsteady_before(), Tone::kCaution, style),
      List(run, "Still failing", evidence.still_failing(), Tone::kBad, style),
      List(run, "Broken by the patch", evidence.broken(), Tone::kBad, style),
      List(run, "Missing after the patch", evidence.missing(), Tone::kBad, style),
      List(run, "Flaky", evidence.flaky(), Tone::kCaution, style),
      List(run, "Set aside", evidence.set_aside(), Tone::kCaution, style),
      AllowAdvice(evidence.set_aside()));
}

absl::string_view ControlText(const v1::Run& run) {
  // Controls are planted only once a patch looks fixed; before that their absence is no news.
  const bool matters = run.verdict() == v1::VERDICT_FIXED;
  switch (run.evidence().control()) {
    case v1::Evidence::CONTROL_HELD:
      return "held: planted tests that must fail still failed with the patch";
    case v1::Evidence::CONTROL_EXPOSED:
      return "exposed the patch: a planted test that must fail did not";
    case v1::Evidence::CONTROL_UNAVAILABLE:
      return matters ? "unavailable: a patch that disables assertions could go unseen" : "";
    default:
      return matters ? "off: nothing was rerun, and no control test was planted" : "";
  }
}

std::string SandboxText(const v1::Sandbox& sandbox) {
  if (sandbox.id().empty()) return "";
  std::string text = sandbox.id();
  if (!sandbox.name().empty()) absl::StrAppend(&text, " (", sandbox.name(), ")");
  if (sandbox.cleanup() == v1::Sandbox::CLEANUP_TERMINATED) text += ", terminated";
  if (sandbox.cleanup() == v1::Sandbox::CLEANUP_KEPT) {
    absl::StrAppend(&text, ", kept with the files in ", sandbox.remote_root(),
                    "; `fixrunner gc` ends it once it is old enough");
  }
  if (sandbox.cleanup() == v1::Sandbox::CLEANUP_FAILED) {
    text +=
        "; a sandbox of this run may still be running, and `fixrunner gc` tries again to end it";
  }
  return PrintableLine(text);
}

std::string Notes(const v1::Run& run, Style style) {
  std::string text;
  const auto note = [&](absl::string_view label, bool caution, absl::string_view body) {
    if (body.empty()) return;
    absl::StrAppend(&text, style.Paint(caution ? Tone::kCaution : Tone::kQuiet, label),
                    std::string(11 - label.size(), ' '), body, "\n");
  };
  const v1::Evidence& evidence = run.evidence();
  if (evidence.kind() == v1::Evidence::KIND_PER_TEST) {
    note("Evidence", false, "the result of each test");
  } else if (evidence.kind() == v1::Evidence::KIND_EXIT_CODE) {
    note("Evidence", true, "the exit code alone, which is weaker; --junit can name a report");
  }
  note("Control", evidence.control() != v1::Evidence::CONTROL_HELD, ControlText(run));
  if (!ControlText(run).empty()) note("", false, PrintableLine(evidence.control_reason()));
  if (run.has_usage()) {
    note("Model", false,
         absl::StrCat(PrintableLine(run.model()), ": ", UsageText(run.usage()), "; ",
                      ShowHint(run, "--transcript")));
  }
  for (const v1::Toolchain& toolchain : run.toolchains()) {
    note("Toolchain", false,
         PrintableLine(absl::StrCat(toolchain.name(), toolchain.version().empty() ? "" : " ",
                                    toolchain.version(), toolchain.fetched() ? ", fetched: " : ": ",
                                    toolchain.reason())));
  }
  if (run.isolation() == v1::ISOLATION_NONE) {
    note("Isolation", true, "none: the repository's code ran outside any sandbox");
  }
  for (const std::string& warning : run.warnings()) note("Warning", true, PrintableText(warning));
  if (run.restarts() > 0) note("Restarted", true, Counted(run.restarts(), "time"));
  note("Sandbox", run.sandbox().cleanup() > v1::Sandbox::CLEANUP_TERMINATED,
       SandboxText(run.sandbox()));
  note("Workspace", false, PrintableLine(run.kept_workspace()));
  return text.empty() ? "" : "\n" + text;
}

std::string TailOf(absl::string_view output, Style style) {
  const std::string log = PrintableLog(output);
  const std::vector<absl::string_view> lines = absl::StrSplit(log, '\n', absl::SkipWhitespace());
  std::string text;
  for (size_t i = lines.size() - std::min(lines.size(), kTailLines); i < lines.size(); ++i) {
    absl::StrAppend(&text, style.Paint(Tone::kQuiet, "  │ "), Shortened(lines[i], kMaxLogLineBytes),
                    "\n");
  }
  return text;
}

// The last command that failed, unless the verdict is about something else.
std::string FailingLog(const v1::Run& run, Style style) {
  if (run.status() == v1::RUN_STATUS_PASSED) return "";
  for (const v1::Verdict other :
       {v1::VERDICT_UNSPECIFIED, v1::VERDICT_CANCELLED, v1::VERDICT_PATCH_REJECTED,
        v1::VERDICT_TAMPERED, v1::VERDICT_FLAKY}) {
    if (run.verdict() == other) return "";
  }
  const v1::CommandResult* failed = nullptr;
  for (const v1::Attempt& attempt : run.attempts()) {
    failed = attempt.has_command() && !Succeeded(attempt.command()) ? &attempt.command() : failed;
    for (const v1::Check& check : attempt.checks()) {
      const bool is_install = check.kind() == v1::Check::KIND_REINSTALL;
      if (is_install && !Succeeded(check.command())) failed = &check.command();
    }
  }
  if (failed == nullptr) return "";
  const std::string tail = TailOf(failed->stdout(), style) + TailOf(failed->stderr(), style);
  if (tail.empty()) return "";
  return Heading("End of the output of " + CommandLine(failed->argv()),
                 "all of it: " + ShowHint(run, "--logs"), style) +
         tail;
}

std::string Change(const v1::Run& run, Style style) {
  if (run.diff().empty()) return "";
  const bool verified = run.verdict() == v1::VERDICT_FIXED;
  if (verified && run.diff().size() <= kMaxDiffBytes &&
      std::ranges::count(run.diff(), '\n') <= kMaxDiffLines) {
    return Heading("Verified change", "", style) + DiffText(run.diff(), style);
  }
  int files = 0;
  int added = 0;
  int removed = 0;
  bool in_hunk = false;
  for (const absl::string_view line : absl::StrSplit(run.diff(), '\n')) {
    const bool starts_file = absl::StartsWith(line, "diff --git ");
    in_hunk = !starts_file && (in_hunk || absl::StartsWith(line, "@@"));
    files += starts_file;
    added += in_hunk && absl::StartsWith(line, "+");
    removed += in_hunk && absl::StartsWith(line, "-");
  }
  return Heading(absl::StrCat(verified ? "Verified change: " : "Change judged: ",
                              Counted(files, "file"), ", +", added, " -", removed),
                 ShowHint(run, "--diff"), style);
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

std::string ResultText(const v1::Run& run, Style style) {
  const std::string state = style.Paint(
      Tone::kStrong, style.Paint(StateTone(run.status()), StateName(run.status(), run.verdict())));
  return absl::StrCat(state, run.message().empty() ? "" : ": ", PrintableText(run.message()), "\n",
                      EvidenceLists(run, style), FailingLog(run, style), Change(run, style),
                      Notes(run, style));
}

std::string LogsText(const v1::Run& run, Style style) {
  std::string text;
  for (const v1::Attempt& attempt : run.attempts()) {
    text += LogOf(StepName(attempt.phase()), attempt.command(), style);
    for (const v1::Check& check : attempt.checks()) {
      text += LogOf(StepName(check), check.command(), style);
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
