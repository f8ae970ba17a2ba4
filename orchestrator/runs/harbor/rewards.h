#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "fixrunner/v1/harbor.pb.h"
#include "orchestrator/engines/secrets.h"
#include "orchestrator/workspaces/workspace.h"

namespace fixrunner::orchestrator {

// Relative to the container's root.
inline constexpr char kVerifierLogs[] = "logs/verifier";

// What a verifier left behind.
struct Rewards {
  // With its rewards or its failure.
  v1::HarborResult result;
  // What the verifier did, as a clause: "gave a reward of 1".
  std::string text;

  static Rewards None(v1::HarborResult::Failure failure, std::string text);
};

// These two are of the files' content.
Rewards ParseRewardText(absl::string_view content);
Rewards ParseRewardJson(absl::string_view content);

// From reward.json, or else reward.txt, with the secrets masked. No link is followed. An error is
// the executor's.
absl::StatusOr<Rewards> ReadRewards(Workspace& container, const Secrets& secrets);

}  // namespace fixrunner::orchestrator
