#include "orchestrator/evals/statistics/estimates.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace fixrunner::orchestrator {
namespace {

// The 97.5th percentile of the normal distribution.
constexpr double kZ = 1.959963984540054;

double Sum(absl::Span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// Rounding, and an interval's own centre, never leave the value outside it.
v1::Estimate Around(double value, double centre, double margin, double floor) {
  v1::Estimate estimate;
  estimate.set_value(value);
  estimate.set_low(std::clamp(centre - margin, floor, value));
  estimate.set_high(std::clamp(centre + margin, value, 1.0));
  return estimate;
}

}  // namespace

v1::Estimate MeanRate(absl::Span<const double> rates) {
  const auto n = static_cast<double>(rates.size());
  const double rate = Sum(rates) / n;
  const double shrink = 1 + kZ * kZ / n;
  const double margin = kZ * std::sqrt(rate * (1 - rate) / n + kZ * kZ / (4 * n * n)) / shrink;
  return Around(rate, (rate + kZ * kZ / (2 * n)) / shrink, margin, /*floor=*/0);
}

std::vector<double> PassAtK(int samples, int fixed) {
  std::vector<double> chances;
  double none_fixed = 1;
  for (int drawn = 0; drawn < samples; ++drawn) {
    none_fixed *= std::max(samples - fixed - drawn, 0) / static_cast<double>(samples - drawn);
    chances.push_back(1 - none_fixed);
  }
  return chances;
}

v1::Estimate MeanDifference(absl::Span<const double> differences) {
  // Wald's interval, as if each side had won one more task outright.
  const double n = static_cast<double>(differences.size()) + 2;
  const double squares =
      std::inner_product(differences.begin(), differences.end(), differences.begin(), 2.0);
  const double centre = Sum(differences) / n;
  const double margin = kZ * std::sqrt((squares / n - centre * centre) / n);
  return Around(Sum(differences) / (n - 2), centre, margin, /*floor=*/-1);
}

double McNemarExact(int wins, int losses) {
  const int n = wins + losses;
  double tail = 0;
  // In logarithms, since 2 to the power of -n underflows.
  double log_chance = -n * std::numbers::ln2;
  for (int k = 0; k <= std::min(wins, losses); ++k) {
    tail += std::exp(log_chance);
    log_chance += std::log((n - k) / (k + 1.0));
  }
  return std::min(1.0, 2 * tail);
}

}  // namespace fixrunner::orchestrator
