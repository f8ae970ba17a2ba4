#pragma once

#include <stop_token>
#include <variant>

#include "common/http/client.h"
#include "orchestrator/models/faults.h"
#include "orchestrator/models/provider.h"

namespace fixrunner::orchestrator {

// Makes one try. The answer may be a stream of events or plain JSON, whichever was asked for.
std::variant<ModelReply, Fault> Exchange(const HttpRequest& request, ReplyReader& reader,
                                         const FaultReader& faults, std::stop_token stop);

}  // namespace fixrunner::orchestrator
