#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <atomic>
#include <chrono>

#include "absl/status/statusor.h"
#include "cli/client/endpoint.h"
#include "common/status.h"

namespace fixrunner::cli {

// The channel to an orchestrator. Safe to call from any thread.
class Connection {
 public:
  static constexpr std::chrono::seconds kReconnectLimit{10};
  static constexpr std::chrono::seconds kQuickCallLimit{60};
  // For calls that fetch a repository, probe toolchains or remove many files.
  static constexpr std::chrono::seconds kSlowCallLimit{3600};

  explicit Connection(Endpoint endpoint);

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

  // Comes before every call.
  void Prepare(grpc::ClientContext& context);
  bool AwaitContact();

  // Lost contact is always UNAVAILABLE, and names the address.
  absl::Status Translate(const grpc::Status& status) const;
  absl::Status NoContact(absl::string_view cause) const;

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request,
                                std::chrono::seconds limit = kQuickCallLimit) {
    grpc::ClientContext context;
    Prepare(context);
    context.set_deadline(std::chrono::system_clock::now() + limit);
    Response response;
    RETURN_IF_ERROR(Translate((Stub(channel_).*method)(&context, request, &response)));
    return response;
  }

 private:
  const Endpoint endpoint_;
  const std::shared_ptr<grpc::Channel> channel_;
  std::atomic<bool> reached_ = false;
};

}  // namespace fixrunner::cli
