#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "web-gateway/http.h"

namespace fixrunner::gateway {

Reply JsonTextReply(int status, std::string json_text);
Reply JsonReply(int status, const nlohmann::json& body);

// {"error": text}
Reply ErrorReply(int status, absl::string_view text);

// The HTTP form of a failed call. A fault that is not the client's is logged.
Reply ErrorReply(const absl::Status& status);

// The same, for a body that could not be taken. Clients look for its cause in `message` too.
Reply BadBodyReply(const absl::Status& status);

}  // namespace fixrunner::gateway
