#include "cli/view/evaluation.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/json/enum_names.h"
#include "api/rules/evaluation.h"
#include "cli/view/phrases.h"
#include "cli/view/printable.h"
#include "cli/view/transcript.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

constexpr int kBarWidth = 20;
constexpr size_t kMaxIdWidth = 48;

std::string Percent(double share) { return absl::StrFormat("%.1f%%", 100 * share); }

// Adding zero makes a negative zero positive.
double Points(double share) { return std::round(1000 * share) / 10 + 0.0; }

std::string RateText(const v1::Estimate& rate) {
  return absl::StrCat(Percent(rate.value()), " (95% interval ", Percent(rate.low()), " to ",
                      Percent(rate.high()), ")");
}

std::string ShareText(const v1::Eval& eval, int resolved, const std::string& all,
                      const v1::Estimate& rate) {
  const std::string tasks = absl::StrCat(resolved, " of ", all);
  return eval.plan().samples() == 1
             ? absl::StrCat(tasks, ": ", RateText(rate))
             : absl::StrCat(RateText(rate), " of samples, and ", tasks, " at least once");
}

std::string ResolvedText(const v1::Eval& eval) {
  const v1::EvalStatistics& statistics = eval.statistics();
  if (!statistics.has_resolve_rate()) return "no valid task has been judged";
  return ShareText(eval, statistics.resolved_tasks(), Counted(statistics.counted_tasks(), "task"),
                   statistics.resolve_rate());
}

std::string SwebenchScoreText(const v1::Eval& eval) {
  const v1::SwebenchScore& score = eval.statistics().swebench();
  if (score.rows() == 0) return "";
  return ShareText(eval, score.resolved_rows(), Counted(score.rows(), "row"), score.resolve_rate());
}

std::string SwebenchResultText(const v1::TaskResult& task) {
  int ended = 0;
  int resolved = 0;
  for (const v1::SampleResult& sample : task.samples()) {
    ended += ResolvedBySwebenchRules(sample).has_value() ? 1 : 0;
    resolved += ResolvedBySwebenchRules(sample).value_or(false) ? 1 : 0;
  }
  if (ended == 0) return "-";
  if (task.samples_size() > 1) return absl::StrCat(resolved, "/", ended, " resolved");
  return resolved > 0 ? "resolved" : "unresolved";
}

std::string RewardScoreText(const v1::HarborScore& score) {
  const std::string mean =
      score.has_mean_reward() ? absl::StrFormat("mean %.3f", score.mean_reward()) : "";
  if (score.unrewarded_samples() == 0) return mean;
  return absl::StrFormat("%s%.3f with a 0 for the %s with no reward",
                         mean.empty() ? "" : mean + "; ", score.mean_reward_with_zeros(),
                         Counted(score.unrewarded_samples(), "sample"));
}

// Empty unless it is a Harbor task with a reward.
std::string TaskRewardText(const v1::TaskResult& task) {
  double sum = 0;
  int rewarded = 0;
  for (const v1::SampleResult& sample : task.samples()) {
    sum += sample.harbor().reward();
    rewarded += sample.harbor().has_reward() ? 1 : 0;
  }
  return rewarded == 0 ? ""
                       : absl::StrCat(rewarded > 1 ? "mean reward " : "reward ", sum / rewarded);
}

// Of many, only the usual ones and the last.
std::string PassAtKText(const v1::EvalStatistics& statistics) {
  std::vector<std::string> parts;
  for (int k = 1; k <= statistics.pass_at_k_size(); ++k) {
    if (k > 5 && k != 10 && k != 100 && k != statistics.pass_at_k_size()) continue;
    parts.push_back(absl::StrCat("@", k, " ", Percent(statistics.pass_at_k(k - 1))));
  }
  return absl::StrJoin(parts, ", ");
}

std::string LeftOutText(const v1::EvalStatistics& statistics) {
  std::vector<std::string> parts;
  const auto add = [&](int count, absl::string_view noun) {
    if (count > 0) parts.push_back(Counted(count, noun));
  };
  add(statistics.invalid_tasks(), "invalid task");
  add(statistics.infra_errors(), "infrastructure error");
  add(statistics.harbor().unrewarded_samples(), "unrewarded sample");
  for (const auto& count : statistics.verdicts()) {
    if (count.verdict() == v1::VERDICT_CANCELLED) add(count.samples(), "cancelled sample");
  }
  add(statistics.samples() - statistics.ended_samples(), "unfinished sample");
  return absl::StrJoin(parts, ", ");
}

std::string FigureLines(const Figures& figures, Style style) {
  std::string text;
  for (const auto& [label, figure] : figures) {
    absl::StrAppend(&text, style.Paint(Tone::kStrong, absl::StrFormat("%-10s", label)), "  ",
                    figure, "\n");
  }
  return text;
}

std::string FlipLines(absl::string_view title,
                      const google::protobuf::RepeatedPtrField<v1::EvalComparison::Flip>& flips,
                      Style style) {
  if (flips.empty()) return "";
  std::string text = absl::StrCat("\n", style.Paint(Tone::kStrong, title), "\n");
  for (const v1::EvalComparison::Flip& flip : flips) {
    const std::string rates =
        absl::StrFormat("  A %3.0f%%  B %3.0f%%  ", 100 * flip.a(), 100 * flip.b());
    absl::StrAppend(&text, style.Paint(Tone::kQuiet, rates), PrintableLine(flip.task_id()), "\n");
  }
  return text;
}

}  // namespace

std::string EvalTitle(const v1::Eval& eval) {
  const v1::RunRequest& run = eval.plan().run();
  std::string engine = "engine " + EnumName(run.engine());
  if (!run.model().empty()) engine = "model " + PrintableLine(run.model());
  if (run.has_agent()) {
    engine = absl::StrCat("agent ", PrintableLine(run.agent().words(0)),
                          run.model().empty() ? "" : ", " + engine);
  }
  const std::string& name = eval.plan().name();
  return name.empty() ? engine : absl::StrCat(PrintableLine(name), " (", engine, ")");
}

std::string EvalProgress(const v1::Eval& eval) {
  const v1::EvalStatistics& statistics = eval.statistics();
  const int judged = JudgedSamples(statistics);
  const int filled = kBarWidth * judged / std::max(statistics.samples(), 1);
  std::string text =
      absl::StrCat("[", std::string(filled, '#'), std::string(kBarWidth - filled, '.'), "] ",
                   judged, "/", statistics.samples());
  for (const auto& count : statistics.verdicts()) {
    if (count.verdict() == v1::VERDICT_FIXED)
      absl::StrAppend(&text, ", ", count.samples(), " fixed");
  }
  if (eval.seconds_left() > 0) {
    absl::StrAppend(&text, ", about ", DurationText(eval.seconds_left() * 1000), " left");
  }
  return text;
}

Figures EvalFigures(const v1::Eval& eval) {
  const v1::EvalStatistics& statistics = eval.statistics();
  const auto verdict = [](std::string* out, const v1::EvalStatistics::VerdictCount& count) {
    absl::StrAppend(out, count.samples(), " ", EnumName(count.verdict()));
  };
  const int64_t each = statistics.run_time_ms() / std::max(statistics.ended_samples(), 1);
  Figures figures = {
      {"Resolved", ResolvedText(eval)},
      {"SWE-bench", SwebenchScoreText(eval)},
      {"Reward", RewardScoreText(statistics.harbor())},
      {"pass@k", eval.plan().samples() > 1 ? PassAtKText(statistics) : ""},
      {"Verdicts", absl::StrJoin(statistics.verdicts(), ", ", verdict)},
      {"Left out", LeftOutText(statistics)},
      {"Usage", statistics.usage().input_tokens() > 0 ? UsageText(statistics.usage()) : ""},
      {"Time", absl::StrCat(DurationText(statistics.run_time_ms()), " in runs, ",
                            DurationText(each), " a sample")}};
  std::erase_if(figures, [](const auto& figure) { return figure.second.empty(); });
  return figures;
}

TaskRow::TaskRow(const v1::TaskResult& task)
    : id(PrintableLine(task.id())), swebench(SwebenchResultText(task)) {
  const auto& samples = task.samples();
  const auto verdict = &v1::SampleResult::verdict;
  const auto fixed = std::ranges::count(samples, v1::VERDICT_FIXED, verdict);
  const auto judged = std::ranges::count_if(samples, CountsInRate, verdict);
  const auto unfixed = std::ranges::find_if(
      samples, [](const auto& sample) { return sample.verdict() != v1::VERDICT_FIXED; });
  const v1::SampleResult& shown = unfixed == samples.end() ? samples[0] : *unfixed;
  int64_t milliseconds = 0;
  for (const v1::SampleResult& sample : samples) milliseconds += sample.duration_ms();
  took = milliseconds > 0 ? DurationText(milliseconds) : "-";
  run = shown.run_id().empty() ? "-" : ShortId(shown.run_id());

  if (!task.invalid_reason().empty()) {
    result = "invalid";
    tone = Tone::kCaution;
    note = PrintableLine(task.invalid_reason());
    return;
  }
  result = shown.verdict() == v1::VERDICT_UNSPECIFIED ? "-" : EnumName(shown.verdict());
  if (samples.size() > 1 && judged > 0) result = absl::StrCat(fixed, "/", judged, " fixed");
  if (judged > 0) tone = fixed == judged ? Tone::kGood : Tone::kBad;
  const auto fault = std::ranges::find_if(samples, [](const auto& sample) {
    return sample.verdict() == v1::VERDICT_INFRA_ERROR || sample.verdict() == v1::VERDICT_NO_REWARD;
  });
  if (fault != samples.end() || (fixed > 0 && fixed < judged)) tone = Tone::kCaution;
  note = fault != samples.end() ? PrintableLine(fault->message()) : TaskRewardText(task);
}

Figures EvalDifferences(const v1::Eval& eval) {
  Figures differences;
  for (const DifferingSample& one : DifferingSamples(eval)) {
    const v1::Verdict verdict = one.result->verdict();
    differences.emplace_back(
        absl::StrCat(PrintableLine(one.task->id()),
                     eval.plan().samples() > 1 ? absl::StrCat(" #", one.number) : ""),
        absl::StrCat(EnumName(verdict), ", but ", verdict == v1::VERDICT_FIXED ? "not " : "",
                     "resolved by SWE-bench's rule. ", PrintableLine(one.why)));
  }
  return differences;
}

std::string EvalText(const v1::Eval& eval, Style style) {
  size_t widest = 4;
  for (const v1::TaskResult& task : eval.tasks()) widest = std::max(widest, task.id().size());
  const auto width = static_cast<int>(std::min(widest, kMaxIdWidth));
  const auto second = [&](absl::string_view cell) {
    return eval.swebench_rows() > 0 ? absl::StrFormat("%-14s  ", cell) : "";
  };
  std::string text =
      style.Paint(Tone::kQuiet, absl::StrFormat("%-*s  %-15s  %s%7s  %s", width, "TASK", "RESULT",
                                                second("SWE-BENCH"), "TOOK", "RUN"));
  for (const v1::TaskResult& task : eval.tasks()) {
    const TaskRow row(task);
    absl::StrAppendFormat(&text, "\n%-*s  %s  %s%7s  %s%s", width, row.id,
                          style.Paint(row.tone, absl::StrFormat("%-15s", row.result)),
                          second(row.swebench), row.took, row.run,
                          row.note.empty() ? "" : "  " + row.note);
  }
  const Figures differences = EvalDifferences(eval);
  if (!differences.empty()) text += "\n\n" + style.Paint(Tone::kStrong, "The two results differ");
  for (const auto& [sample, why] : differences) absl::StrAppend(&text, "\n  ", sample, ": ", why);
  Figures figures = EvalFigures(eval);
  figures.emplace(
      figures.begin(), "Evaluation",
      absl::StrCat(ShortId(eval.id()), ", ", EvalTitle(eval), ", ", EnumName(eval.state())));
  return absl::StrCat(text, "\n\n", FigureLines(figures, style));
}

std::string EvalsTable(const v1::ListEvalsResponse& page, Style style) {
  constexpr char kRow[] = "%-8s  %-11s  %-19s  %11s  %8s  %s";
  std::string text = style.Paint(
      Tone::kQuiet, absl::StrFormat(kRow, "ID", "STATE", "STARTED", "JUDGED", "RESOLVED", "NAME"));
  for (const v1::Eval& eval : page.evals()) {
    const v1::EvalStatistics& statistics = eval.statistics();
    text += "\n";
    absl::StrAppendFormat(
        &text, kRow, ShortId(eval.id()), EnumName(eval.state()), LocalTime(eval.created_at()),
        absl::StrCat(JudgedSamples(statistics), "/", statistics.samples()),
        statistics.has_resolve_rate() ? Percent(statistics.resolve_rate().value()) : "-",
        EvalTitle(eval));
  }
  return text + "\n";
}

std::string ComparisonText(const v1::EvalComparison& comparison, Style style) {
  const auto side = [](const v1::Eval& eval, const v1::Estimate& rate) {
    const bool finished = eval.state() == v1::Eval::STATE_FINISHED;
    const v1::EvalStatistics& own = eval.statistics();
    const bool differs =
        own.has_resolve_rate() && Percent(own.resolve_rate().value()) != Percent(rate.value());
    return absl::StrCat(RateText(differs ? own.resolve_rate() : rate), "  ", ShortId(eval.id()),
                        ", ", EvalTitle(eval), finished ? "" : ", " + EnumName(eval.state()),
                        differs ? absl::StrCat("; ", Percent(rate.value()), " as paired") : "");
  };
  const v1::Estimate& difference = comparison.difference();
  const int unpaired = comparison.unpaired_tasks();
  const Figures figures = {
      {"A", side(comparison.a(), comparison.rate_a())},
      {"B", side(comparison.b(), comparison.rate_b())},
      {"A less B",
       absl::StrFormat("%+.1f points (95%% interval %+.1f to %+.1f)", Points(difference.value()),
                       Points(difference.low()), Points(difference.high()))},
      {"Paired", absl::StrCat(Counted(comparison.paired_tasks(), "task"),
                              unpaired == 0 ? ""
                                            : absl::StrCat(", and not the ", unpaired,
                                                           " that one side lacks or left out"))}};
  return absl::StrCat(FigureLines(figures, style),
                      FlipLines("Better in A", comparison.better_in_a(), style),
                      FlipLines("Better in B", comparison.better_in_b(), style), "\n",
                      style.Paint(comparison.significant() ? Tone::kGood : Tone::kCaution,
                                  PrintableLine(comparison.conclusion())),
                      "\n");
}

}  // namespace fixrunner::cli
