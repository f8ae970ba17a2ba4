#include "orchestrator/engines/engine_settings.h"

#include <algorithm>

#include "common/status.h"
#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {
namespace {

using enum Setting;

absl::StatusOr<std::optional<Prices>> ReadPrices(const Settings& settings) {
  const std::optional<double> input = settings.Amount(kModelInputPrice);
  const std::optional<double> output = settings.Amount(kModelOutputPrice);
  if (input && output) {
    return Prices{*input, *output, settings.Amount(kModelCacheReadPrice).value_or(*input),
                  settings.Amount(kModelCacheWritePrice).value_or(*input)};
  }
  if (!input && !output && !settings.Amount(kModelMaxCostUsd)) return std::nullopt;
  return Invalid(
      "a cost cannot be worked out without both MODEL_INPUT_PRICE and MODEL_OUTPUT_PRICE");
}

}  // namespace

absl::StatusOr<EngineSettings> EngineSettings::From(const Settings& settings) {
  const int64_t context_tokens = settings.Number(kModelContextTokens);
  EngineSettings result{
      .context_tokens = context_tokens,
      .reply_tokens = std::min(settings.Number(kModelReplyTokens), context_tokens / 4),
      .budget = {.turns = settings.Number(kModelMaxTurns),
                 .tokens = settings.Number(kModelMaxTokens),
                 .seconds = settings.Number(kModelMaxSeconds),
                 .cost_usd = settings.Amount(kModelMaxCostUsd)},
      .agent_environment = settings.Variables(kAgentEnv),
      .agent_timeout_seconds = static_cast<int>(settings.Number(kAgentTimeoutSeconds)),
      .log_cap = static_cast<size_t>(settings.Number(kMaxStdioBytes))};
  ASSIGN_OR_RETURN(result.prices, ReadPrices(settings));
  for (const auto& [name, value] : result.agent_environment) result.secrets.Add(name, value);
  result.secrets.Add("MODEL_API_KEY", settings.Text(kModelApiKey));

  if (settings.Text(kModelApiKey).empty() && settings.Text(kModelBaseUrl).empty()) return result;
  result.provider = settings.Text(kModelProvider);
  result.default_model = settings.Text(kModel);
  result.model = ConnectToModel({.provider = result.provider,
                                 .base_url = settings.Text(kModelBaseUrl),
                                 .key = settings.Text(kModelApiKey),
                                 .thinking = settings.Text(kModelThinking),
                                 .retries = static_cast<int>(settings.Number(kModelRetries))});
  return result;
}

}  // namespace fixrunner::orchestrator
