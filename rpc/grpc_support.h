#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/tls.h"

namespace grpc {
class Channel;
class ClientContext;
class Server;
class ServerContext;
class Service;
class Status;
}  // namespace grpc

namespace fixrunner {

// An address is `HOST:PORT` or `unix:PATH`. The path may be longer than a socket address allows.

// By full name.
using GrpcServices = std::map<std::string, std::shared_ptr<grpc::Service>>;

// Destroying it cancels the calls in flight and waits for their handlers.
struct GrpcServer {
  GrpcServices services;
  std::shared_ptr<grpc::Server> server;
  // With the port that was picked in place of port 0.
  std::string address;
};

// Serves `services` with reflection and health. A Unix socket gets mode 0600.
// FAILED_PRECONDITION: the address is in use or cannot be bound.
absl::StatusOr<GrpcServer> StartGrpcServer(absl::string_view address, const GrpcServices& services,
                                           const Tls& tls = {});

// Connects lazily, past any HTTP proxy, and reconnects within a second. The folder of a Unix socket
// must exist. `name` is what the certificate must be for, if that is not the address's host.
std::shared_ptr<grpc::Channel> OpenChannel(absl::string_view address, const Tls& tls = {},
                                           const std::string& name = "");

// An empty token adds nothing.
void AddToken(grpc::ClientContext& context, absl::string_view token);
// UNAUTHENTICATED unless the call carries the token, or the token is empty.
absl::Status CheckToken(const grpc::ServerContext& context, absl::string_view token);

// The message is cut to what a trailer can carry. A BusyError stays one, and a server's refusal for
// want of threads becomes one.
grpc::Status ToGrpc(const absl::Status& status);
absl::Status FromGrpc(const grpc::Status& status);

}  // namespace fixrunner
