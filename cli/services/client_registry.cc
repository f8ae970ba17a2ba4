#include "cli/services/client_registry.h"

#include <sys/socket.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "cli/services/client_options.h"
#include "cli/services/control_socket.h"

namespace fixrunner::cli {

ClientRegistry::ClientRegistry(UniqueFd listener, ServiceMode mode, std::string owner_socket)
    : listener_(std::move(listener)), mode_(mode), owner_socket_(std::move(owner_socket)) {}

void ClientRegistry::Register(UniqueFd connection) {
  SendMessage(connection.get(), mode_ == ServiceMode::kServe ? kGreetingServe : kGreetingOnDemand);
  peers_.push_back({.connection = std::move(connection)});
}

void ClientRegistry::Serve(Supervisor& supervisor) {
  while (!supervisor.stop_requested() && !IsUnused()) {
    std::erase_if(peers_, [](const Peer& peer) { return peer.has_left; });
    std::vector<pollfd> watched;
    for (const Peer& peer : peers_) {
      watched.push_back({.fd = peer.connection.get(), .events = POLLIN});
    }
    watched.push_back({.fd = listener_.get(), .events = POLLIN});
    supervisor.Wait(watched);

    for (size_t i = 0; i < peers_.size(); ++i) {
      if (watched[i].revents != 0) ReadFrom(peers_[i]);
    }
    if (watched.back().revents != 0) {
      UniqueFd connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (connection.valid()) Register(std::move(connection));
    }
  }
  for (const Peer& peer : peers_) {
    if (peer.has_left) SendMessage(peer.connection.get(), kStopping);
  }
}

void ClientRegistry::ReadFrom(Peer& peer) {
  if (const std::optional<std::string> message = ReceiveMessage(peer.connection.get())) {
    if (*message == kOnlyWaiting) peer.needs_services = false;
    if (absl::StartsWith(*message, kOwnsRun)) peer.run_id = message->substr(kOwnsRun.size());
    return;
  }
  peer.has_left = true;
  peer.needs_services = false;
  if (peer.run_id.empty()) return;
  // The orchestrator sees the broken stream too, but if it were stopped first it would take the
  // run for one to begin again.
  const absl::Status cancelled =
      Client(ForOwnerSocket(owner_socket_)).Call(rpc::kCancelRun, peer.run_id).status();
  if (!cancelled.ok()) {
    LogSupervisorEvent(absl::StrCat("cannot cancel run ", peer.run_id, ": ", cancelled.message()));
  }
}

bool ClientRegistry::IsUnused() const {
  return mode_ == ServiceMode::kOnDemand && std::ranges::none_of(peers_, &Peer::needs_services);
}

}  // namespace fixrunner::cli
