#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "rpc/grpc_support.h"

namespace fixrunner::gateway {

// The channel to the orchestrator, which the clients of its services share. It must outlive their
// calls. Safe to call from any thread.
class Connection {
 public:
  Connection(const std::string& address, std::string token, const Tls& tls)
      : channel_(OpenChannel(address, tls)), token_(std::move(token)) {}

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

  // Cancels the calls in flight, and all later ones.
  void CancelAll();

 private:
  friend class Call;

  const std::shared_ptr<grpc::Channel> channel_;
  const std::string token_;

  std::mutex mutex_;  // Guards what follows.
  std::set<grpc::ClientContext*> calls_;
  bool cancelled_ = false;
};

}  // namespace fixrunner::gateway
