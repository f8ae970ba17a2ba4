#include "cli/view/progress.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "cli/view/candidates.h"
#include "cli/view/printable.h"
#include "cli/view/steps.h"
#include "cli/view/transcript.h"

namespace fixrunner::cli {

std::string Progress::Take(const v1::RunEvent& event) {
  if (event.has_status()) return TakeStatus(event.status());
  if (event.has_attempt()) {
    return OfCandidate(event.attempt().candidate(), TakeAttempt(event.attempt()));
  }
  if (event.has_transcript()) {
    return OfCandidate(event.transcript().candidate(), TakeEntry(event.transcript()));
  }
  return OfCandidate(steps_[event.output().attempt_number()].candidate, TakeOutput(event.output()));
}

std::string Progress::TakeStatus(const v1::RunEvent::StatusChange& change) {
  if (change.status() == v1::RUN_STATUS_RUNNING && !change.message().empty()) {
    // Once there are steps, each activity ends in a line of its own.
    if (!steps_.empty()) {
      activity_ = between_steps_ = PrintableLine(change.message());
      return "";
    }
    activity_ = "preparing";
    return style_.Paint(Tone::kQuiet, "  " + PrintableLine(change.message())) + "\n";
  }
  if (change.status() != v1::RUN_STATUS_QUEUED) {
    activity_ = change.status() == v1::RUN_STATUS_RUNNING ? "preparing" : "";
    return "";
  }
  activity_ = "waiting for its turn";
  last_output_.clear();
  const bool had_begun = !std::exchange(steps_, {}).empty();
  const std::string news =
      had_begun ? "A service was lost, so the run begins again." : PrintableLine(change.message());
  return news.empty() ? "" : style_.Paint(Tone::kCaution, "  " + news) + "\n";
}

std::string Progress::TakeAttempt(const v1::Attempt& attempt) {
  Step& step = steps_[attempt.number()];
  step.phase = attempt.phase();
  step.candidate = attempt.candidate();
  std::string lines;
  const bool has_outcome = attempt.has_command() || attempt.status() != v1::RUN_STATUS_RUNNING;
  if (has_outcome && !std::exchange(step.outcome_shown, true)) {
    for (const auto& [stream, rest] : step.open_lines)
      lines += OutputLines(StepName(step.phase, of_check_), rest);
    last_output_.clear();
    lines += AttemptLine(attempt, style_, of_check_);
  }
  for (; step.checks_shown < attempt.checks_size(); ++step.checks_shown) {
    const v1::Check& check = attempt.checks(step.checks_shown);
    if (!verbose_ && check.kind() == v1::Check::KIND_WITHOUT_HUNK) continue;
    lines += CheckLine(attempt, check, style_, of_check_);
  }
  if (attempt.status() != v1::RUN_STATUS_RUNNING && !std::exchange(step.end_shown, true)) {
    if (!verbose_) lines += HunksLine(attempt, style_, of_check_);
    lines += ReproductionLine(attempt, style_);
  }
  if (attempt.has_patch() && !std::exchange(step.patch_shown, true)) {
    lines += PatchLine(attempt.patch(), style_, of_check_);
  }

  const auto running =
      std::ranges::find_if(steps_, [](const auto& each) { return !each.second.outcome_shown; });
  if (attempt.status() != v1::RUN_STATUS_RUNNING) between_steps_ = "checking";
  activity_ = running == steps_.end() ? between_steps_ : StepName(running->second.phase, of_check_);
  return lines;
}

std::string Progress::TakeOutput(const v1::RunEvent::Output& output) {
  Step& step = steps_[output.attempt_number()];
  return WholeLines(StepName(step.phase, of_check_), output.text(),
                    step.open_lines[output.stream()]);
}

std::string Progress::TakeEntry(const v1::TranscriptEntry& entry) {
  std::string& open_line = open_agent_lines_[entry.candidate()];
  if (entry.kind() == v1::TranscriptEntry::KIND_AGENT_OUTPUT) {
    return WholeLines("agent", entry.text(), open_line);
  }
  activity_ = "working on a fix";
  const std::string rest = OutputLines("agent", std::exchange(open_line, ""));
  last_output_.clear();
  const bool shows_text = verbose_ && (entry.kind() == v1::TranscriptEntry::KIND_MODEL ||
                                       entry.kind() == v1::TranscriptEntry::KIND_TOOL_RESULT);
  const char* name = entry.kind() == v1::TranscriptEntry::KIND_MODEL ? "model" : "tool";
  return rest + OutputLines(name, shows_text ? entry.text() : "") + EntryLines(entry, style_);
}

// Only whole lines are shown: an escape sequence may be split between events.
std::string Progress::WholeLines(absl::string_view name, const std::string& output,
                                 std::string& open) {
  if (!verbose_ && !style_.interactive) return "";
  const size_t end = output.rfind('\n') + 1;  // 0 if there is none.
  if (end == 0) {
    open += output;
    return "";
  }
  return OutputLines(name, std::exchange(open, output.substr(end)) + output.substr(0, end));
}

std::string Progress::OutputLines(absl::string_view name, absl::string_view output) {
  if (output.empty()) return "";
  const std::string log = PrintableLog(output);
  const std::string gutter = style_.Paint(Tone::kQuiet, absl::StrCat("    ", name, " │ "));
  std::string lines;
  for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(log, "\n"), '\n')) {
    const absl::string_view trimmed = absl::StripAsciiWhitespace(line);
    if (verbose_) {
      absl::StrAppend(&lines, gutter, line, "\n");
    } else if (!trimmed.empty()) {
      last_output_ = std::string(trimmed);
    }
  }
  return lines;
}

}  // namespace fixrunner::cli
