#pragma once

#include <optional>
#include <string>

#include "absl/time/time.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/engines/engine_settings.h"
#include "orchestrator/engines/spending.h"
#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {

// What a run has spent on its model, against what it may.
class Budget {
 public:
  Budget(BudgetLimits limits, std::optional<Prices> prices, const Spending& spent)
      : limits_(limits), prices_(prices), spent_(spent) {}

  // Counts one reply, and gives its usage. `estimate` counts against the limits on tokens and money
  // if the server gave no counts.
  v1::Usage Charge(const TokenCounts& tokens, int64_t estimate);
  // Before the call, so that engines which work side by side see each other's.
  void ChargeTurn() { ++spent_->turns; }
  void ChargeTime(absl::Duration time) { spent_->microseconds += absl::ToInt64Microseconds(time); }
  absl::Duration time_left() const {
    return absl::Seconds(limits_.seconds) - absl::Microseconds(spent_->microseconds.load());
  }

  // Empty while another call may be made. Else a sentence that names the setting.
  std::string WhySpent() const;
  // These two limits hold across restarts, whereas turns and time start afresh.
  bool HasNoTokensOrMoney() const {
    return spent_->tokens >= limits_.tokens ||
           (limits_.cost_usd && spent_->cost_usd >= *limits_.cost_usd);
  }

 private:
  const BudgetLimits limits_;
  const std::optional<Prices> prices_;
  const Spending spent_;
};

}  // namespace fixrunner::orchestrator
