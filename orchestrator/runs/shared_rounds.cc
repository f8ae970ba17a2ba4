#include "orchestrator/runs/shared_rounds.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/ids.h"

namespace fixrunner::orchestrator {
namespace {

std::string KeyOfRound(int round, const PlantedControls& planted) {
  Digest key;
  key.Add(absl::StrCat(round, " ", planted.names.size()));
  for (const auto& [path, file] : planted.for_baseline) key.Add(path);
  return key.Hex();
}

}  // namespace

std::optional<SharedRounds::Unpatched> SharedRounds::Take(int round, const PlantedControls& planted,
                                                          absl::Time now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const auto& entry) {
    return entry.second.samples == kMaxSamples || entry.second.expiry < now;
  });
  const auto found = entries_.find(KeyOfRound(round, planted));
  if (found == entries_.end()) return std::nullopt;
  ++found->second.samples;
  return found->second.unpatched;
}

void SharedRounds::Offer(int round, const PlantedControls& planted, const TestOutcome& outcome,
                         absl::Time now) {
  // A limit that was hit says more about the machine's load than about the tests.
  if (outcome.run.exit.outcome() != v1::OUTCOME_EXITED) return;
  const absl::Duration took = absl::Milliseconds(outcome.run.exit.duration_ms());
  Entry entry{{outcome, planted.names}, now + std::max(kLeastLife, kMaxSamples * took)};
  entry.unpatched.outcome.cached = true;
  entry.unpatched.outcome.whole_output = nullptr;
  const std::lock_guard lock(mutex_);
  entries_.insert_or_assign(KeyOfRound(round, planted), std::move(entry));
}

}  // namespace fixrunner::orchestrator
