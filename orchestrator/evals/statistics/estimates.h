#pragma once

#include <vector>

#include "absl/types/span.h"
#include "fixrunner/v1/evaluation.pb.h"

// Intervals are at 95%.

namespace fixrunner::orchestrator {

// The mean of the tasks' rates, with Wilson's interval for that many tasks. Needs one or more.
v1::Estimate MeanRate(absl::Span<const double> rates);
v1::Estimate MeanRate(double sum, int tasks);

// For k from 1 to `samples`: the chance that k of them, drawn without replacement, hold a fixed
// one.
std::vector<double> PassAtK(int samples, int fixed);

// The mean of the tasks' differences of rate, with the interval of Bonett and Price. Needs one or
// more.
v1::Estimate MeanDifference(absl::Span<const double> differences);

// How one side did on one task.
struct Score {
  double rate() const { return static_cast<double>(fixed) / samples; }

  int fixed = 0;
  int samples = 0;
};

// For a task on which two sides differ: the chance that A is the one ahead, if their samples were
// dealt out between them at random. It is a half unless one has more samples.
double ChanceToLead(Score a, Score b);

// The exact two-sided p-value of so many wins, in tasks that are won with these chances. If all are
// a half, it is McNemar's.
double SignTest(int wins, absl::Span<const double> chances);

}  // namespace fixrunner::orchestrator
