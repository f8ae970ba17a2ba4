#pragma once

#include <string>
#include <utility>
#include <vector>

#include "cli/view/terminal.h"
#include "fixrunner/v1/evaluation.pb.h"

// What `eval`, `evals` and `compare` print. All of it is printable text.

namespace fixrunner::cli {

// "nightly (model gpt-5)".
std::string EvalTitle(const v1::Eval& eval);
// The bar, the counts and the time left.
std::string EvalProgress(const v1::Eval& eval);

// Labels with their figures.
using Figures = std::vector<std::pair<std::string, std::string>>;
Figures EvalFigures(const v1::Eval& eval);

struct TaskRow {
  explicit TaskRow(const v1::TaskResult& task);

  std::string id;
  // The verdict, or with several samples how many are fixed.
  std::string result;
  Tone tone = Tone::kQuiet;
  // The same by SWE-bench's rule, or "-".
  std::string swebench;
  std::string took;
  // Of the first sample that is not fixed, or else the first.
  std::string run;
  std::string note;
};

// The samples whose two results differ, each with why.
Figures EvalDifferences(const v1::Eval& eval);

std::string EvalText(const v1::Eval& eval, Style style);
std::string EvalsTable(const v1::ListEvalsResponse& page, Style style);
std::string ComparisonText(const v1::EvalComparison& comparison, Style style);

}  // namespace fixrunner::cli
