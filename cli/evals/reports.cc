#include "cli/evals/reports.h"

#include <map>
#include <pugixml.hpp>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "api/json/enum_names.h"
#include "api/rules/evaluation.h"
#include "cli/view/evaluation.h"
#include "cli/view/printable.h"

namespace fixrunner::cli {
namespace {

// One line, which then shows as it is.
std::string Escaped(absl::string_view line) {
  std::string text;
  for (const char c : line) {
    if (absl::StrContains("\\`*_[]<>|&~$#", c)) text += '\\';
    text += c;
  }
  return text;
}

std::string Seconds(int64_t milliseconds) {
  return absl::StrFormat("%.3f", static_cast<double>(milliseconds) / 1000);
}

// The element that says how a test case ended. Empty if it passed.
std::string OutcomeOf(const v1::TaskResult& task, v1::Verdict verdict) {
  if (!task.invalid_reason().empty()) return "skipped";
  if (verdict == v1::VERDICT_FIXED) return "";
  if (verdict == v1::VERDICT_INFRA_ERROR || verdict == v1::VERDICT_NO_REWARD) return "error";
  return IsJudged(verdict) ? "failure" : "skipped";
}

void Set(pugi::xml_node node, const char* name, absl::string_view value) {
  node.append_attribute(name) = PrintableLine(value).c_str();
}

}  // namespace

std::string MarkdownReport(const v1::Eval& eval) {
  std::string text = absl::StrCat("# ", Escaped(EvalTitle(eval)), "\n\nEvaluation `", eval.id(),
                                  "`, ", EnumName(eval.state()), ".\n\n");
  for (const auto& [label, figure] : EvalFigures(eval)) {
    absl::StrAppend(&text, "- **", label, ":** ", Escaped(figure), "\n");
  }
  const bool has_rows = eval.swebench_rows() > 0;
  absl::StrAppend(&text, "\n| Task | Result | ", has_rows ? "SWE-bench | " : "",
                  "Took | Run | Note |\n|---|---|", has_rows ? "---|" : "", "--:|---|---|\n");
  for (const v1::TaskResult& task : eval.tasks()) {
    const TaskRow row(task);
    absl::StrAppend(&text, "| ", Escaped(row.id), " | ", row.result, " | ",
                    has_rows ? row.swebench + " | " : "", row.took, " | ", row.run, " | ",
                    Escaped(row.note), " |\n");
  }
  const Figures differences = EvalDifferences(eval);
  if (!differences.empty()) text += "\n## The two results differ\n\n| Sample | Why |\n|---|---|\n";
  for (const auto& [sample, why] : differences) {
    absl::StrAppend(&text, "| ", Escaped(sample), " | ", Escaped(why), " |\n");
  }
  return text;
}

std::string JunitReport(const v1::Eval& eval) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  std::map<std::string, int> counts;
  for (const v1::TaskResult& task : eval.tasks()) {
    int number = 0;
    for (const v1::SampleResult& sample : task.samples()) {
      pugi::xml_node test = suite.append_child("testcase");
      Set(test, "classname", "fixrunner");
      Set(test, "name",
          task.samples_size() == 1 ? task.id() : absl::StrCat(task.id(), " #", ++number));
      Set(test, "time", Seconds(sample.duration_ms()));
      const std::string outcome = OutcomeOf(task, sample.verdict());
      if (outcome.empty()) continue;
      ++counts[outcome];
      const pugi::xml_node why = test.append_child(outcome.c_str());
      if (outcome != "skipped") Set(why, "type", EnumName(sample.verdict()));
      Set(why, "message", task.invalid_reason().empty() ? sample.message() : task.invalid_reason());
    }
  }
  Set(suite, "name", EvalTitle(eval));
  Set(suite, "tests", absl::StrCat(eval.statistics().samples()));
  Set(suite, "failures", absl::StrCat(counts["failure"]));
  Set(suite, "errors", absl::StrCat(counts["error"]));
  Set(suite, "skipped", absl::StrCat(counts["skipped"]));
  Set(suite, "time", Seconds(eval.statistics().run_time_ms()));
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace fixrunner::cli
