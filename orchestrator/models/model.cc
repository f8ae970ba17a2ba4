#include "orchestrator/models/model.h"

#include <algorithm>
#include <cmath>
#include <variant>

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "common/lenient_json.h"
#include "common/pause.h"
#include "orchestrator/models/anthropic.h"
#include "orchestrator/models/dropped_prompt.h"
#include "orchestrator/models/exchange.h"
#include "orchestrator/models/openai.h"
#include "orchestrator/models/responses.h"
#include "orchestrator/models/signed_reasoning.h"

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

using Outcome = std::variant<ModelReply, Fault>;

bool IsOver(const Outcome& outcome, Fault::Over over) {
  const Fault* fault = std::get_if<Fault>(&outcome);
  return fault != nullptr && fault->over == over;
}

absl::Status GiveUp(const Fault& fault, absl::string_view note = "") {
  const bool passing = fault.code == absl::StatusCode::kUnavailable;
  return {passing ? absl::StatusCode::kAborted : fault.code,
          absl::StrCat(fault.what, ".", note, fault.remedy.empty() ? "" : " ", fault.remedy)};
}

std::unique_ptr<Provider> FirstProvider(const ModelEndpoint& endpoint) {
  if (endpoint.provider != "openai") return NewAnthropicProvider(endpoint);
  const bool responses = endpoint.openai_api == "auto"
                             ? IsOpenAiItself(endpoint) || endpoint.base_url.ends_with("/responses")
                             : endpoint.openai_api == "responses";
  return responses ? NewResponsesProvider(endpoint) : NewOpenAiProvider(endpoint);
}

class HttpModel : public Model {
 public:
  explicit HttpModel(const ModelEndpoint& endpoint)
      : provider_(FirstProvider(endpoint)),
        responses_(endpoint.openai_api == "auto" ? NewResponsesProvider(endpoint) : nullptr),
        key_(endpoint.key),
        retries_(endpoint.retries) {}

  absl::StatusOr<ModelReply> Complete(const Prompt& prompt, const ReplyListener& listener,
                                      std::stop_token stop) const override {
    Prompt sent = prompt;
    bool dropped_reasoning = false;
    for (int retried = 0;;) {
      Outcome outcome = TryEitherApi(sent, listener, stop);
      if (auto* reply = std::get_if<ModelReply>(&outcome)) {
        reply->warning = WarnOfDroppedPrompt(prompt, reply->tokens.input);
        reply->dropped_reasoning = dropped_reasoning;
        return std::move(*reply);
      }
      const Fault& fault = std::get<Fault>(outcome);
      if (fault.over == Fault::Over::kSignedReasoning && DropSignedReasoning(sent.messages)) {
        dropped_reasoning = true;
        continue;
      }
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
  // Follows a server that points from Chat Completions to Responses. A proxy may pass those words
  // on and have no such API itself.
  Outcome TryEitherApi(const Prompt& prompt, const ReplyListener& listener,
                       const std::stop_token& stop) const {
    if (refused_.Has(prompt, "chat")) return Try(*responses_, prompt, listener, stop);
    Outcome first = Try(*provider_, prompt, listener, stop);
    if (responses_ == nullptr || !IsOver(first, Fault::Over::kChatCompletions)) return first;
    Outcome second = Try(*responses_, prompt, listener, stop);
    if (IsOver(second, Fault::Over::kAddress)) {
      std::get<Fault>(first).remedy =
          "This server has no Responses API: set MODEL_THINKING=none, or another MODEL.";
      return first;
    }
    if (std::holds_alternative<ModelReply>(second)) refused_.Add(prompt, "chat");
    return second;
  }

  // Rewords the request for as long as that avoids what was refused. A provider never unlearns, so
  // this ends.
  Outcome Try(Provider& provider, const Prompt& prompt, const ReplyListener& listener,
              const std::stop_token& stop) const {
    HttpRequest request{.method = "POST",
                        .url = provider.Url(),
                        .headers = provider.Headers(),
                        .body = lenient::Print(provider.Body(prompt)),
                        .idle_timeout = kLongestSilence};
    request.headers["content-type"] = "application/json";
    const FaultReader faults(request.url, key_, prompt.model);
    for (;;) {
      Outcome outcome = Exchange(request, *provider.NewReader(listener), faults, stop);
      const Fault* fault = std::get_if<Fault>(&outcome);
      if (fault == nullptr || fault->refusal.empty()) return outcome;
      provider.LearnFrom(prompt, fault->refusal);
      const std::string refused =
          std::exchange(request.body, lenient::Print(provider.Body(prompt)));
      if (request.body == refused) return outcome;
    }
  }

  const std::unique_ptr<Provider> provider_;
  // Null if the operator has chosen the API.
  const std::unique_ptr<Provider> responses_;
  const std::string key_;
  const int retries_;
  mutable Refused refused_;
};

}  // namespace

std::unique_ptr<Model> ConnectToModel(ModelEndpoint endpoint) {
  endpoint.base_url.erase(endpoint.base_url.find_last_not_of('/') + 1);
  return std::make_unique<HttpModel>(endpoint);
}

}  // namespace fixrunner::orchestrator
