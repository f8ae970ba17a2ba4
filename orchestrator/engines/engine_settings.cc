#include "orchestrator/engines/engine_settings.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {
namespace {

using enum Setting;

// INPUT/OUTPUT, and perhaps /CACHE_READ and /CACHE_WRITE.
std::optional<Prices> ParsePrices(absl::string_view text) {
  std::vector<double> amounts;
  for (const absl::string_view part : absl::StrSplit(text, '/')) {
    double& amount = amounts.emplace_back();
    if (!absl::SimpleAtod(part, &amount) || amount < 0 || !std::isfinite(amount)) {
      return std::nullopt;
    }
  }
  if (amounts.size() < 2 || amounts.size() > 4) return std::nullopt;
  amounts.resize(4, double{amounts[0]});
  return Prices{amounts[0], amounts[1], amounts[2], amounts[3]};
}

absl::StatusOr<std::map<std::string, Prices>> ReadPrices(const Settings& settings) {
  std::map<std::string, Prices> by_model;
  for (const std::string& item : settings.List(kModelPrices)) {
    const auto [name, text] = std::pair<absl::string_view, absl::string_view>(
        absl::StrSplit(item, absl::MaxSplits('=', 1)));
    const std::optional<Prices> prices = ParsePrices(text);
    if (name.empty() || !prices) {
      return Invalid("MODEL_PRICES must be a list of NAME=INPUT/OUTPUT, such as small=0.5/2, not ",
                     Quoted(item));
    }
    if (!by_model.emplace(absl::StripAsciiWhitespace(name), *prices).second) {
      return Invalid("MODEL_PRICES names ", Quoted(name), " twice");
    }
  }
  const std::optional<double> input = settings.Amount(kModelInputPrice);
  const std::optional<double> output = settings.Amount(kModelOutputPrice);
  if (input && output) {
    by_model.emplace(settings.Text(kModel),
                     Prices{*input, *output, settings.Amount(kModelCacheReadPrice).value_or(*input),
                            settings.Amount(kModelCacheWritePrice).value_or(*input)});
  } else if (input || output) {
    return Invalid(
        "a cost cannot be worked out without both MODEL_INPUT_PRICE and MODEL_OUTPUT_PRICE");
  }
  if (by_model.empty() && settings.Amount(kModelMaxCostUsd)) {
    return Invalid(
        "MODEL_MAX_COST_USD needs prices: set MODEL_PRICES, or MODEL_INPUT_PRICE and "
        "MODEL_OUTPUT_PRICE");
  }
  return by_model;
}

}  // namespace

std::optional<Prices> EngineSettings::PricesOf(const std::string& model_name) const {
  const auto found = prices.find(model_name);
  return found == prices.end() ? std::nullopt : std::optional(found->second);
}

absl::Status EngineSettings::CheckBudgetFor(const std::string& model_name) const {
  if (!budget.cost_usd || prices.contains(model_name)) return absl::OkStatus();
  return FailedPrecondition("MODEL_MAX_COST_USD cannot be kept, as the model ", Quoted(model_name),
                            " has no prices. Add them to MODEL_PRICES, as NAME=INPUT/OUTPUT.");
}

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
  result.agent_access = AgentAccess(settings);
  result.agent_access.AddKeysTo(result.secrets);

  if (settings.Text(kModelApiKey).empty() && settings.Text(kModelBaseUrl).empty()) return result;
  result.provider = settings.Text(kModelProvider);
  result.default_model = settings.Text(kModel);
  result.model = ConnectToModel({.provider = result.provider,
                                 .base_url = settings.Text(kModelBaseUrl),
                                 .key = settings.Text(kModelApiKey),
                                 .thinking = settings.Text(kModelThinking),
                                 .retries = static_cast<int>(settings.Number(kModelRetries)),
                                 .openai_api = settings.Text(kModelOpenAiApi)});
  return result;
}

}  // namespace fixrunner::orchestrator
