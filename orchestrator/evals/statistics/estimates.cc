#include "orchestrator/evals/statistics/estimates.h"

#include <algorithm>
#include <cmath>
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

double LogChoose(int n, int k) {
  int sign = 0;
  return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

}  // namespace

v1::Estimate MeanRate(absl::Span<const double> rates) {
  return MeanRate(Sum(rates), static_cast<int>(rates.size()));
}

v1::Estimate MeanRate(double sum, int tasks) {
  const double n = tasks;
  const double rate = sum / n;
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

double ChanceToLead(Score a, Score b) {
  if (a.samples == b.samples) return 0.5;
  const int fixed = a.fixed + b.fixed;
  double ahead = 0;
  double behind = 0;
  for (int to_a = std::max(0, fixed - b.samples); to_a <= std::min(fixed, a.samples); ++to_a) {
    const double chance = std::exp(LogChoose(a.samples, to_a) + LogChoose(b.samples, fixed - to_a) -
                                   LogChoose(a.samples + b.samples, fixed));
    const int lead = to_a * b.samples - (fixed - to_a) * a.samples;
    if (lead > 0) ahead += chance;
    if (lead < 0) behind += chance;
  }
  return ahead / (ahead + behind);
}

double SignTest(int wins, absl::Span<const double> chances) {
  // Leaving out what is less likely keeps the work far below the square of the tasks.
  constexpr double kNegligible = 1e-24;
  // Of each number of wins so far. Only those from `least` to `most` matter.
  std::vector<double> likelihoods(chances.size() + 1);
  likelihoods[0] = 1;
  int least = 0;
  int most = 0;
  for (const double chance : chances) {
    for (int k = ++most; k > least; --k) {
      likelihoods[k] = likelihoods[k] * (1 - chance) + likelihoods[k - 1] * chance;
    }
    likelihoods[least] *= 1 - chance;
    while (likelihoods[least] < kNegligible) likelihoods[least++] = 0;
    while (likelihoods[most] < kNegligible) likelihoods[most--] = 0;
  }
  const absl::Span<const double> all = likelihoods;
  return std::min(1.0, 2 * std::min(Sum(all.first(wins + 1)), Sum(all.subspan(wins))));
}

}  // namespace fixrunner::orchestrator
