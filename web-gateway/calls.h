#pragma once

// What the clients of the orchestrator's services are made of. Slow to compile.

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/completion_queue.h>
#include <grpcpp/support/async_stream.h>

#include "absl/time/clock.h"
#include "common/status.h"
#include "web-gateway/connection.h"
#include "web-gateway/message_stream.h"

namespace fixrunner::gateway {

// For calls that only read. The others take as long as a clone, an upload or a run does.
inline constexpr absl::Duration kReadTimeout = absl::Seconds(30);

// The context of one call, which CancelAll can reach for as long as it lives.
class Call {
 public:
  explicit Call(Connection& connection, absl::Duration timeout = absl::InfiniteDuration());
  ~Call();

  grpc::ClientContext* context() { return &context_; }

 private:
  Connection& connection_;
  grpc::ClientContext context_;
};

// Says whose fault it is where gRPC's own words do not.
absl::Status Explain(const grpc::Status& result);

template <typename Stub, typename Request, typename Response>
absl::StatusOr<Response> Unary(Connection& connection,
                               grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                            Response*),
                               const Request& request,
                               absl::Duration timeout = absl::InfiniteDuration()) {
  Call call(connection, timeout);
  Response response;
  RETURN_IF_ERROR(
      Explain((Stub(connection.channel()).*method)(call.context(), request, &response)));
  return response;
}

// Asynchronous, since a blocking read cannot time out. One operation is pending until the end.
template <typename Message>
class GrpcMessageStream final : public MessageStream<Message> {
 public:
  template <typename Stub, typename Request>
  GrpcMessageStream(Connection& connection,
                    std::unique_ptr<grpc::ClientAsyncReader<Message>> (Stub::*start)(
                        grpc::ClientContext*, const Request&, grpc::CompletionQueue*, void*),
                    const Request& request)
      : call_(connection),
        reader_((Stub(connection.channel()).*start)(call_.context(), request, &queue_, this)) {}

  ~GrpcMessageStream() override {
    call_.context()->TryCancel();
    while (!end_) Next(absl::InfiniteDuration());
  }

  std::optional<Message> Next(absl::Duration timeout) override {
    const auto deadline = absl::ToChronoTime(absl::Now() + timeout);
    void* tag = nullptr;
    bool ok = false;
    while (!end_ && queue_.AsyncNext(&tag, &ok, deadline) == grpc::CompletionQueue::GOT_EVENT) {
      if (tag == &status_) {
        end_ = Explain(status_);
      } else if (!ok) {
        reader_->Finish(&status_, &status_);
      } else {
        std::optional<Message> message;
        if (tag == &incoming_) message = std::move(incoming_);
        reader_->Read(&incoming_, &incoming_);
        if (message) return message;
      }
    }
    return std::nullopt;
  }

  const std::optional<absl::Status>& end() const override { return end_; }

 private:
  grpc::CompletionQueue queue_;
  Call call_;
  std::unique_ptr<grpc::ClientAsyncReader<Message>> reader_;
  Message incoming_;
  grpc::Status status_;
  std::optional<absl::Status> end_;
};

}  // namespace fixrunner::gateway
