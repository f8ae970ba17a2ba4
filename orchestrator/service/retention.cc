#include "orchestrator/service/retention.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/pause.h"
#include "orchestrator/service/housekeeping.h"

namespace fixrunner::orchestrator {

std::jthread StartRetention(const Backend& backend) {
  constexpr double kMaxDays = 36'500;
  const double days = backend.settings.Amount(Setting::kRetentionDays).value_or(0);
  if (days == 0) return {};
  const auto seconds = static_cast<int64_t>(std::min(days, kMaxDays) * 24 * 60 * 60);
  const std::chrono::seconds period(std::clamp<int64_t>(seconds, 1, int64_t{60} * 60));
  return std::jthread([backend, seconds, period](const std::stop_token& stop) {
    do {
      const auto removed = CollectGarbage(backend, seconds);
      if (!removed.ok()) {
        spdlog::warn("retention: {}", std::string(removed.status().message()));
      } else if (removed->runs() > 0) {
        spdlog::info("retention removed {} runs", removed->runs());
      }
    } while (Pause(period, stop));
  });
}

}  // namespace fixrunner::orchestrator
