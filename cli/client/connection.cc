#include "cli/client/connection.h"

#include "absl/strings/str_cat.h"
#include "rpc/grpc_support.h"

namespace fixrunner::cli {

Connection::Connection(Endpoint endpoint)
    : endpoint_(std::move(endpoint)), channel_(OpenChannel(endpoint_.address, endpoint_.tls)) {}

void Connection::Prepare(grpc::ClientContext& context) {
  AddToken(context, endpoint_.token);
  if (endpoint_.is_supervised && !reached_.exchange(true)) AwaitContact();
}

bool Connection::AwaitContact() {
  return channel_->WaitForConnected(std::chrono::system_clock::now() + kReconnectLimit);
}

absl::Status Connection::Translate(const grpc::Status& status) const {
  switch (status.error_code()) {
    // A server that stops cancels its calls.
    case grpc::StatusCode::CANCELLED:
    case grpc::StatusCode::DEADLINE_EXCEEDED:
    case grpc::StatusCode::UNAVAILABLE:
      return NoContact(status.error_message());
    case grpc::StatusCode::UNAUTHENTICATED:
      return absl::UnauthenticatedError(absl::StrCat(
          endpoint_.address, endpoint_.token.empty() ? " needs an" : " does not accept this",
          " ACCESS_TOKEN"));
    default:
      return FromGrpc(status);
  }
}

absl::Status Connection::NoContact(absl::string_view cause) const {
  return absl::UnavailableError(
      absl::StrCat("no answer from the orchestrator at ", endpoint_.address, ": ", cause));
}

}  // namespace fixrunner::cli
