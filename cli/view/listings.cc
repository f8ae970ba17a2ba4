#include "cli/view/listings.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "api/json/enum_names.h"
#include "api/rules/clock.h"
#include "api/rules/evaluation.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "cli/view/result.h"
#include "cli/view/steps.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

std::string TimeTaken(const v1::RunSummary& run) {
  if (run.verdict() == v1::VERDICT_UNSPECIFIED) return "-";
  return DurationText(UnixMillis(run.updated_at()) - UnixMillis(run.created_at()));
}

template <typename Run>
std::string SourceLabel(const Run& run) {
  if (!run.has_evaluation()) {
    std::string change = run.patch_name();
    if (change.empty() && run.has_check())
      change = absl::StrCat(run.check().head(), " against ", run.check().base());
    return absl::StrCat(SourceText(run.source(), run.upload_name()), change.empty() ? "" : ": ",
                        PrintableLine(change));
  }
  const v1::EvalPlace& place = run.evaluation();
  return absl::StrCat(PrintableLine(place.task_id()), ", ",
                      place.sample() == 0 ? "the check" : absl::StrCat("sample ", place.sample()),
                      " of evaluation ", ShortId(place.eval_id()));
}

std::string SwebenchLine(const v1::Run& run) {
  const std::optional<bool> resolved = ResolvedBySwebenchRules(run);
  if (!resolved) return "";
  const std::string& reason = run.swebench().reason();
  return absl::StrCat("\nBy SWE-bench's rule it is ", *resolved ? "resolved." : "unresolved.",
                      reason.empty() ? "" : " ", PrintableLine(reason), "\n");
}

std::string Mark(v1::Finding::Level level, Style style) {
  if (level == v1::Finding::LEVEL_OK) return style.Paint(Tone::kGood, "ok     ");
  return style.Paint(level == v1::Finding::LEVEL_WARNING ? Tone::kCaution : Tone::kBad,
                     EnumName(level));
}

}  // namespace

std::string RunsTable(const v1::ListRunsResponse& page, Style style) {
  std::string text =
      style.Paint(Tone::kQuiet, absl::StrFormat("%-8s  %-15s  %-19s  %7s  %s", "ID", "RESULT",
                                                "STARTED", "TOOK", "SOURCE")) +
      "\n";
  for (const v1::RunSummary& run : page.runs()) {
    const std::string state = absl::StrFormat("%-15s", StateName(run.status(), run.verdict()));
    absl::StrAppendFormat(&text, "%-8s  %s  %s  %7s  %s\n", ShortId(run.id()),
                          style.Paint(StateTone(run.status()), state), LocalTime(run.created_at()),
                          TimeTaken(run), SourceLabel(run));
  }
  return text;
}

std::string RunText(const v1::Run& run, Style style, bool whole) {
  std::string steps = StepLines(run, style, whole);
  if (run.has_check()) {
    v1::RunRequest given;
    *given.mutable_commands() = run.commands();
    given.set_directory(run.directory());
    steps = absl::StrCat(SetUpLines(run, given, {}, style), steps.empty() ? "" : "\n", steps);
  }
  return absl::StrCat(style.Paint(Tone::kStrong, "Run " + PrintableLine(run.id())), "\n",
                      SourceLabel(run),
                      run.has_check() ? ", a check" : ", engine " + EnumName(run.engine()),
                      ", started ", LocalTime(run.created_at()), "\n\n", steps,
                      steps.empty() ? "" : "\n", ResultText(run, style, whole), SwebenchLine(run));
}

std::string FindingsText(const v1::DiagnoseResponse& diagnosis, Style style) {
  int width = 0;
  for (const v1::Finding& finding : diagnosis.findings()) {
    width = std::max(width, static_cast<int>(finding.topic().size()));
  }
  std::string text;
  for (const v1::Finding& finding : diagnosis.findings()) {
    absl::StrAppendFormat(&text, "%s  %-*s  %s\n", Mark(finding.level(), style), width,
                          PrintableLine(finding.topic()), PrintableText(finding.detail()));
    if (finding.remedy().empty()) continue;
    absl::StrAppendFormat(&text, "%*s%s\n", width + 11, "",
                          style.Paint(Tone::kAccent, "→ " + PrintableText(finding.remedy())));
  }
  return text;
}

std::string GarbageText(const v1::CollectGarbageResponse& removed) {
  return absl::StrCat("Removed ", Counted(removed.runs(), "run"), ", ",
                      Counted(removed.evaluations(), "evaluation"), ", ",
                      Counted(removed.uploads(), "upload"), ", ",
                      Counted(removed.snapshots(), "snapshot"), " and ",
                      Counted(removed.kept_workspaces(), "kept workspace"),
                      ". That and unused sources freed ", SizeText(removed.bytes()), ".\n");
}

std::string SettingsText(const Settings& settings, Style style) {
  std::string text;
  absl::string_view group;
  const KeyValues shared = settings.ShapingRuns(kOrchestrator | kExecutor);
  for (const SettingInfo& info : AllSettings()) {
    if (std::exchange(group, info.group) != info.group) {
      absl::StrAppend(&text, text.empty() ? "" : "\n",
                      style.Paint(Tone::kStrong, absl::StrCat("# ", group)), "\n");
    }
    const std::string& value = settings.Text(info.id);
    // Some values are secret only by what they hold, and those are shared as a digest.
    const auto as_shared = shared.find(std::string(info.key));
    const bool hidden = (info.IsSecret() && !value.empty()) ||
                        (as_shared != shared.end() && as_shared->second != value);
    absl::StrAppend(&text, info.key, "=", hidden ? "(hidden)" : PrintableLine(value),
                    settings.IsExplicit(info.id) ? style.Paint(Tone::kAccent, "  # set") : "",
                    "\n");
  }
  return text;
}

}  // namespace fixrunner::cli
