#include "orchestrator/engines/budget.h"

#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace fixrunner::orchestrator {
namespace {

double CostOf(const TokenCounts& tokens, const Prices& prices) {
  const auto cost = [](int64_t count, double price) {
    return static_cast<double>(count) * price / 1e6;
  };
  return cost(tokens.input - tokens.cache_read - tokens.cache_write, prices.input) +
         cost(tokens.cache_read, prices.cache_read) + cost(tokens.cache_write, prices.cache_write) +
         cost(tokens.output, prices.output);
}

}  // namespace

v1::Usage Budget::Charge(const TokenCounts& tokens, int64_t estimate) {
  v1::Usage usage;
  usage.set_input_tokens(tokens.input);
  usage.set_output_tokens(tokens.output);
  usage.set_cache_read_tokens(tokens.cache_read);
  usage.set_cache_write_tokens(tokens.cache_write);
  if (prices_) usage.set_cost_usd(CostOf(tokens, *prices_));
  const TokenCounts charged = tokens.input > 0 ? tokens : TokenCounts{.input = estimate};
  spent_->tokens += charged.input + charged.output;
  if (prices_) spent_->cost_usd += CostOf(charged, *prices_);
  return usage;
}

std::string Budget::WhySpent() const {
  const auto spent = [](const std::string& amount, Setting setting) {
    return absl::StrCat("The model's budget of ", amount, " is spent; ", InfoOf(setting).key,
                        " raises it.");
  };
  if (spent_->turns >= limits_.turns)
    return spent(Counted(limits_.turns, "turn"), Setting::kModelMaxTurns);
  if (spent_->tokens >= limits_.tokens) {
    return spent(Counted(limits_.tokens, "token"), Setting::kModelMaxTokens);
  }
  if (time_left() <= absl::ZeroDuration()) {
    return spent(Counted(limits_.seconds, "second"), Setting::kModelMaxSeconds);
  }
  if (HasNoTokensOrMoney()) {
    return spent(absl::StrCat("$", *limits_.cost_usd), Setting::kModelMaxCostUsd);
  }
  return "";
}

}  // namespace fixrunner::orchestrator
