#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "common/http/client.h"
#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {

// Why one try gave no reply.
struct Fault {
  // As Model::Complete gives it, or UNAVAILABLE if the fault may pass.
  absl::StatusCode code;
  std::string what;
  // A sentence, or empty.
  std::string remedy;
  std::optional<absl::Duration> retry_after;
  // Of a request that was refused as malformed: the server's whole answer. Not for showing.
  std::string refusal;
  // What it refused, where another request could do without that.
  enum class Over { kOther, kSignedReasoning, kChatCompletions, kAddress };
  Over over = Over::kOther;
};

// Tells what went wrong with a call in a user's terms, and with the key masked.
class FaultReader {
 public:
  FaultReader(std::string url, std::string key, std::string model)
      : url_(std::move(url)), key_(std::move(key)), model_(std::move(model)) {}

  // From SendHttp or the event parser.
  Fault OfTransport(const absl::Status& status) const;
  // A status other than 2xx.
  Fault OfResponse(const HttpResponse& response) const;
  // An error within a 2xx response.
  Fault OfEvent(const nlohmann::json& event) const;
  // A 2xx response that is not of this API.
  Fault OfStranger(absl::string_view body) const;

 private:
  Fault Classify(int status, const std::string& heading, const std::string& body) const;
  Fault OfRefusal(int status, std::string what, const std::string& words) const;
  std::string Server() const;
  std::string Shown(absl::string_view text) const;

  std::string url_;
  std::string key_;
  std::string model_;
};

}  // namespace fixrunner::orchestrator
