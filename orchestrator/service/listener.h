#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "orchestrator/intake/policy.h"
#include "orchestrator/service/backend.h"
#include "rpc/grpc_support.h"

namespace fixrunner::orchestrator {

// Serves the orchestrator's services at one address, under one policy, until it is destroyed.
class Listener {
 public:
  // FAILED_PRECONDITION: the address cannot be used.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(const std::string& address,
                                                         const Backend& backend,
                                                         const Policy& policy);
  ~Listener() { server_.Stop(); }

  const std::string& address() const { return server_.address; }

 private:
  explicit Listener(GrpcServer server) : server_(std::move(server)) {}

  GrpcServer server_;
};

}  // namespace fixrunner::orchestrator
