#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace fixrunner::gateway {

// A call whose answer is a stream. Destroying it ends the call.
template <typename Message>
class MessageStream {
 public:
  virtual ~MessageStream() = default;
  // Nothing if the time ran out, or the stream has ended.
  virtual std::optional<Message> Next(absl::Duration timeout) = 0;
  // How it ended, once it has. OK: the last message was given.
  virtual const std::optional<absl::Status>& end() const = 0;
};

}  // namespace fixrunner::gateway
