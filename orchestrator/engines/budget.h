#pragma once

#include <optional>
#include <string>

#include "absl/time/time.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/engines/engine_settings.h"
#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {

// What a run has spent on its model, against what it may.
class Budget {
 public:
  Budget(BudgetLimits limits, std::optional<Prices> prices, const v1::Usage& spent);

  // Counts one reply, and gives its usage. `estimate` counts against the limits on tokens and money
  // if the server gave no counts.
  v1::Usage Charge(const TokenCounts& tokens, int64_t estimate);
  void ChargeTime(absl::Duration time) { time_ += time; }
  absl::Duration time_left() const { return absl::Seconds(limits_.seconds) - time_; }

  // Empty while another call may be made. Else a sentence that names the setting.
  std::string WhySpent() const;
  // These two limits hold across restarts, whereas turns and time start afresh.
  bool HasNoTokensOrMoney() const {
    return tokens_ >= limits_.tokens || (limits_.cost_usd && cost_usd_ >= *limits_.cost_usd);
  }

 private:
  const BudgetLimits limits_;
  const std::optional<Prices> prices_;
  int64_t turns_ = 0;
  int64_t tokens_;
  double cost_usd_;
  absl::Duration time_;
};

}  // namespace fixrunner::orchestrator
