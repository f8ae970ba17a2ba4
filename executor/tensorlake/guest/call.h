#pragma once

#include <chrono>
#include <memory>

#include "absl/status/statusor.h"
#include "executor/tensorlake/guest/protocol.h"
#include "fixrunner/v1/tensorlake.pb.h"

namespace fixrunner::executor::guest {

// The guest's end of one call.
class Call {
 public:
  // Waits for a call with a higher number to be released, and clears the earlier ones away.
  static Call AwaitAfter(const Spool& spool, int64_t number);
  ~Call();

  int64_t number() const { return number_; }
  // False after the last.
  absl::StatusOr<bool> Receive(v1::GuestRequest& request);

  // The reply that is being put together.
  v1::GuestReply& reply() { return reply_; }
  // Sends it, once the executor is not too far behind. False: the call was abandoned.
  bool Send();
  // Whether the executor is waiting for it, and has been for a moment.
  bool IsAwaited() const;
  // Whether the executor has moved on to another call, or has fallen silent.
  bool IsAbandoned();
  // Sends it as the last.
  absl::Status Finish(const absl::Status& outcome);

 private:
  using Clock = std::chrono::steady_clock;
  struct Archive;

  Call(const Spool& spool, int64_t number);
  absl::Status Write();

  const Spool& spool_;
  const int64_t number_;
  std::unique_ptr<Archive> archive_;  // Null if the call has no request.
  v1::GuestReply reply_;
  int64_t sent_ = 0;
  // Why a reply could not be written.
  absl::Status failure_;
  Clock::time_point last_sent_ = Clock::now();
  Clock::time_point last_heartbeat_ = Clock::now();
};

// The `wait` command. False: the reply has not come yet.
absl::StatusOr<bool> AwaitReply(const Spool& spool, int64_t call, int64_t reply);

}  // namespace fixrunner::executor::guest
