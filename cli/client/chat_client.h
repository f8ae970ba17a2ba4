#pragma once

#include <functional>

#include "absl/status/status.h"
#include "fixrunner/v1/chat.pb.h"

namespace fixrunner::cli {

class Connection;

// Chat.Ask, with the errors that chat.proto lists. An error from `on_event` ends the chat.
absl::Status AskChat(Connection& connection, const v1::AskRequest& request,
                     const std::function<absl::Status(const v1::ChatEvent&)>& on_event);

}  // namespace fixrunner::cli
