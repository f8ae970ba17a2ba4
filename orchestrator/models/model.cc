#include "orchestrator/models/model.h"

#include <algorithm>
#include <cmath>

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/lenient_json.h"
#include "common/pause.h"
#include "orchestrator/models/anthropic.h"
#include "orchestrator/models/dropped_prompt.h"
#include "orchestrator/models/exchange.h"
#include "orchestrator/models/openai.h"

namespace fixrunner::orchestrator {
namespace {

constexpr absl::Duration kFirstWait = absl::Milliseconds(500);
constexpr absl::Duration kLongestBackoff = absl::Seconds(30);
// A server that asks for more has a quota that is spent, not a rate that is too high.
constexpr absl::Duration kLongestRetryAfter = absl::Minutes(2);
// A model on a CPU is silent while it reads a prompt, and a hosted one while it reasons.
constexpr absl::Duration kLongestSilence = absl::Minutes(10);

absl::Duration Backoff(int retries_so_far) {
  absl::BitGen random;
  return std::min(kFirstWait * std::exp2(retries_so_far), kLongestBackoff) *
         absl::Uniform(random, 0.75, 1.25);
}

absl::Status GiveUp(const Fault& fault, absl::string_view note = "") {
  const bool passing = fault.code == absl::StatusCode::kUnavailable;
  return {passing ? absl::StatusCode::kAborted : fault.code,
          absl::StrCat(fault.what, ".", note, fault.remedy.empty() ? "" : " ", fault.remedy)};
}

class HttpModel : public Model {
 public:
  explicit HttpModel(const ModelEndpoint& endpoint)
      : provider_(endpoint.provider == "openai" ? NewOpenAiProvider(endpoint)
                                                : NewAnthropicProvider(endpoint)),
        key_(endpoint.key),
        retries_(endpoint.retries) {}

  absl::StatusOr<ModelReply> Complete(const Prompt& prompt, const ReplyListener& listener,
                                      std::stop_token stop) const override {
    HttpRequest request{.method = "POST",
                        .url = provider_->Url(),
                        .headers = provider_->Headers(),
                        .body = lenient::Print(provider_->Body(prompt)),
                        .idle_timeout = kLongestSilence};
    request.headers["content-type"] = "application/json";
    const FaultReader faults(request.url, key_, prompt.model);
    for (int retried = 0;;) {
      auto outcome = Exchange(request, *provider_->NewReader(listener), faults, stop);
      if (auto* reply = std::get_if<ModelReply>(&outcome)) {
        reply->warning = WarnOfDroppedPrompt(prompt, reply->tokens.input);
        return std::move(*reply);
      }
      const Fault& fault = std::get<Fault>(outcome);
      if (Reword(prompt, fault, request.body)) continue;
      if (fault.code != absl::StatusCode::kUnavailable) return GiveUp(fault);
      if (fault.retry_after > kLongestRetryAfter) {
        const absl::Duration wait = absl::Ceil(*fault.retry_after, absl::Seconds(1));
        return GiveUp(fault, absl::StrCat(" It asks for a wait of ", absl::FormatDuration(wait),
                                          ", so its quota is spent for now."));
      }
      if (retried == retries_) {
        return GiveUp(fault, absl::StrCat(" Gave up after try ", retried + 1, " (MODEL_RETRIES)."));
      }
      const absl::Duration wait =
          std::max(Backoff(retried++), fault.retry_after.value_or(absl::ZeroDuration()));
      if (listener.on_retry) {
        listener.on_retry(absl::StrFormat("%s. Retry %d of %d in %.1f s.", fault.what, retried,
                                          retries_, absl::ToDoubleSeconds(wait)));
      }
      Pause(absl::ToChronoMilliseconds(wait), stop);
    }
  }

 private:
  // True if the body now avoids what was refused. A provider never unlearns, so this ends.
  bool Reword(const Prompt& prompt, const Fault& fault, std::string& body) const {
    if (fault.refusal.empty()) return false;
    provider_->LearnFrom(prompt, fault.refusal);
    const std::string refused = std::exchange(body, lenient::Print(provider_->Body(prompt)));
    return body != refused;
  }

  const std::unique_ptr<Provider> provider_;
  const std::string key_;
  const int retries_;
};

}  // namespace

std::unique_ptr<Model> ConnectToModel(ModelEndpoint endpoint) {
  endpoint.base_url.erase(endpoint.base_url.find_last_not_of('/') + 1);
  return std::make_unique<HttpModel>(endpoint);
}

}  // namespace fixrunner::orchestrator
