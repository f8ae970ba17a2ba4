#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "common/settings.h"
#include "orchestrator/engines/agent_access.h"
#include "orchestrator/engines/secrets.h"

namespace fixrunner::orchestrator {

class Model;

inline constexpr absl::string_view kHowToSetModel =
    "set ANTHROPIC_API_KEY or OPENAI_API_KEY, or MODEL_BASE_URL and MODEL for a local server";

// US dollars for a million tokens.
struct Prices {
  double input = 0;
  double output = 0;
  double cache_read = 0;
  double cache_write = 0;
};

// What one run may spend on its model.
struct BudgetLimits {
  int64_t turns = 0;
  int64_t tokens = 0;
  int64_t seconds = 0;
  std::optional<double> cost_usd;
};

// The operator's settings for models and agents.
struct EngineSettings {
  // INVALID_ARGUMENT: the prices and the budget do not fit together.
  static absl::StatusOr<EngineSettings> From(const Settings& settings);

  std::optional<Prices> PricesOf(const std::string& model_name) const;
  // FAILED_PRECONDITION: there is a budget of money, and no way to hold this model to it.
  absl::Status CheckBudgetFor(const std::string& model_name) const;

  // Null, and the next two empty, if none is configured.
  std::shared_ptr<const Model> model;
  std::string provider;
  std::string default_model;
  int64_t context_tokens = 0;
  int64_t reply_tokens = 0;
  BudgetLimits budget;
  // By the name of a model.
  std::map<std::string, Prices> prices;

  KeyValues agent_environment;
  AgentAccess agent_access;
  int agent_timeout_seconds = 0;
  size_t log_cap = 0;

  Secrets secrets;
};

}  // namespace fixrunner::orchestrator
