#pragma once

#include <string>
#include <vector>

#include "cli/services/supervisor.h"
#include "common/files.h"

namespace fixrunner::cli {

// The supervisor's side of the control socket: the commands that use its services.
class ClientRegistry {
 public:
  // `owner_socket` is where a run is cancelled if its command vanishes.
  ClientRegistry(UniqueFd listener, ServiceMode mode, std::string owner_socket);

  // Tells a command that the services are ready, and counts it.
  void Register(UniqueFd connection);

  // Returns when the supervisor is asked to stop or, on demand, when the last command has left.
  // That one, and any that come later, wait until this object is destroyed.
  void Serve(Supervisor& supervisor);

 private:
  struct Peer {
    UniqueFd connection;
    std::string run_id;
    bool needs_services = true;
    bool has_left = false;
  };

  void ReadFrom(Peer& peer);
  bool IsUnused() const;

  // Destroyed after the listener, so that whoever wakes from waiting finds no supervisor.
  std::vector<Peer> peers_;
  UniqueFd listener_;
  ServiceMode mode_;
  std::string owner_socket_;
};

}  // namespace fixrunner::cli
