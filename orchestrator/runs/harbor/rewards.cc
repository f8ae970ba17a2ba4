#include "orchestrator/runs/harbor/rewards.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int64_t kMaxRewardBytes = 64 << 10;
constexpr size_t kMaxRewardListBytes = 200;

absl::string_view TrimmedReward(absl::string_view content) {
  return absl::StripAsciiWhitespace(absl::StripPrefix(content, "\xEF\xBB\xBF"));
}

// The shortest that reads back the same, so that no reward under 1 shows as 1.
std::string RewardText(double reward) {
  return std::string(absl::StripSuffix(nlohmann::json(reward).dump(), ".0"));
}

Rewards RewardsOf(const std::map<std::string, double>& named) {
  auto main = named.find("reward");
  if (main == named.end()) {
    main = std::ranges::min_element(named, {}, [](const auto& one) { return one.second; });
  }
  Rewards rewards{.text = "gave a reward of " + RewardText(main->second)};
  rewards.result.mutable_rewards()->insert(named.begin(), named.end());
  rewards.result.set_reward(main->second);
  if (named.size() == 1) return rewards;
  const std::string list = absl::StrJoin(named, ", ", [](std::string* out, const auto& one) {
    absl::StrAppend(out, Quoted(one.first), " ", RewardText(one.second));
  });
  absl::StrAppend(&rewards.text, " (", Shortened(list, kMaxRewardListBytes), ")");
  return rewards;
}

Rewards MalformedReward(absl::string_view text) {
  return Rewards::None(v1::HarborResult::FAILURE_MALFORMED, absl::StrCat("wrote a ", text));
}

}  // namespace

Rewards Rewards::None(v1::HarborResult::Failure failure, std::string text) {
  Rewards rewards{.text = std::move(text)};
  rewards.result.set_failure(failure);
  return rewards;
}

Rewards ParseRewardText(absl::string_view content) {
  content = TrimmedReward(content);
  if (content.empty())
    return Rewards::None(v1::HarborResult::FAILURE_EMPTY, "left reward.txt empty");
  double reward = 0;
  if (!absl::SimpleAtod(content, &reward) || !std::isfinite(reward)) {
    return MalformedReward("reward.txt that is no finite number: " + Quoted(content));
  }
  return RewardsOf({{"reward", reward}});
}

Rewards ParseRewardJson(absl::string_view content) {
  content = TrimmedReward(content);
  const auto json = nlohmann::json::parse(content, nullptr, /*allow_exceptions=*/false);
  if (content.empty() || (json.is_object() && json.empty())) {
    return Rewards::None(v1::HarborResult::FAILURE_EMPTY, "left reward.json empty");
  }
  if (!json.is_object())
    return MalformedReward("reward.json that is no JSON object: " + Quoted(content));
  std::map<std::string, double> named;
  for (const auto& [name, value] : json.items()) {
    if (value.is_boolean()) {
      named[name] = value.get<bool>() ? 1 : 0;
    } else if (value.is_number()) {
      named[name] = value.get<double>();
    } else {
      return MalformedReward(absl::StrCat("reward.json whose ", Quoted(name), " is no number"));
    }
  }
  return RewardsOf(named);
}

absl::StatusOr<Rewards> ReadRewards(Workspace& container, const Secrets& secrets) {
  for (const auto& [name, parse] :
       {std::pair("reward.json", &ParseRewardJson), std::pair("reward.txt", &ParseRewardText)}) {
    const std::string path = absl::StrCat(kVerifierLogs, "/", name);
    const absl::StatusOr<Tree> files = container.Read(v1::AREA_ROOT, path, kMaxRewardBytes);
    if (absl::IsOutOfRange(files.status())) {
      return MalformedReward(absl::StrCat(name, " of more than ", kMaxRewardBytes >> 10, " KiB"));
    }
    RETURN_IF_ERROR(files.status());
    if (const File* file = FindFile(*files, path)) return parse(secrets.Mask(file->content()));
  }
  return Rewards::None(v1::HarborResult::FAILURE_MISSING,
                       absl::StrCat("left no file reward.txt or reward.json in /", kVerifierLogs));
}

}  // namespace fixrunner::orchestrator
