#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "common/settings.h"
#include "executor/tensorlake/guest/protocol.h"
#include "executor/tensorlake/sandbox_proxy.h"
#include "fixrunner/v1/tensorlake.pb.h"

namespace fixrunner::executor::tensorlake {

// The programs that go into a sandbox: their contents by name.
// FAILED_PRECONDITION: the installation lacks one.
absl::StatusOr<KeyValues> LoadGuestPrograms();

// The executor's end of guest/protocol.h. It serves one call at a time, and keeps the sandbox from
// idling. What the guest says is as little to be trusted as the commands that it runs.
class GuestClient {
 public:
  // Gives the next request, valid until the next call. Null after the last.
  using Requests = std::function<absl::StatusOr<const v1::GuestRequest*>()>;
  // An error abandons the call.
  using OnReply = std::function<absl::Status(v1::GuestReply&)>;

  // `programs` is empty for a fork, which has them from its snapshot.
  static absl::StatusOr<std::unique_ptr<GuestClient>> Start(SandboxProxy proxy,
                                                            const KeyValues& programs,
                                                            const std::filesystem::path& repo,
                                                            const std::stop_token& stop);

  // The guest may take `work_time` for a reply, and some minutes more. If the call is abandoned,
  // the guest learns of that with the next one.
  absl::Status Call(const Requests& requests, const OnReply& on_reply, const std::stop_token& stop,
                    absl::Duration work_time = {});
  absl::Status Call(const v1::GuestRequest& request, const OnReply& on_reply,
                    const std::stop_token& stop, absl::Duration work_time = {});
  // Returns once the guest has ended whatever it was doing.
  absl::Status Interrupt(const RetryPolicy& retry);

 private:
  explicit GuestClient(SandboxProxy proxy);

  absl::Status Install(const KeyValues& programs, const std::filesystem::path& repo,
                       const std::stop_token& stop) const;
  absl::Status SendArchive(const Requests& requests, const RetryPolicy& retry) const;
  absl::StatusOr<v1::GuestReply> AwaitReply(int64_t number, absl::Duration limit,
                                            const RetryPolicy& retry) const;
  std::string Program() const { return spool_.Programs() / guest::kProgramName; }

  const SandboxProxy proxy_;
  const guest::Spool spool_;
  int64_t server_pid_ = 0;
  int64_t call_ = 0;
  std::jthread heartbeat_;
};

}  // namespace fixrunner::executor::tensorlake
