#pragma once

#include <vector>

#include "absl/types/span.h"
#include "fixrunner/v1/evaluation.pb.h"

// Intervals are at 95%.

namespace fixrunner::orchestrator {

// The mean of the tasks' rates, with Wilson's interval for that many tasks. Needs one or more.
v1::Estimate MeanRate(absl::Span<const double> rates);

// For k from 1 to `samples`: the chance that k of them, drawn without replacement, hold a fixed
// one.
std::vector<double> PassAtK(int samples, int fixed);

// The mean of the tasks' differences of rate, with the interval of Bonett and Price. Needs one or
// more.
v1::Estimate MeanDifference(absl::Span<const double> differences);

// The two-sided p-value of the exact McNemar test, from the tasks that each side won.
double McNemarExact(int wins, int losses);

}  // namespace fixrunner::orchestrator
