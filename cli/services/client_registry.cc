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

void ClientRegistry::Admit(UniqueFd connection) {
  SendMessage(connection.get(), mode_ == ServiceMode::kServe ? kGreetingServe : kGreetingOnDemand);
  guests_.push_back({.connection = std::move(connection)});
}

void ClientRegistry::Serve(Supervisor& supervisor) {
  while (!supervisor.stop_requested() && !IsOver()) {
    std::erase_if(guests_, [](const Guest& guest) { return guest.has_left; });
    std::vector<pollfd> watched;
    for (const Guest& guest : guests_) {
      watched.push_back({.fd = guest.connection.get(), .events = POLLIN});
    }
    watched.push_back({.fd = listener_.get(), .events = POLLIN});
    supervisor.Wait(watched);

    for (size_t i = 0; i < guests_.size(); ++i) {
      if (watched[i].revents != 0) Hear(guests_[i]);
    }
    if (watched.back().revents != 0) {
      UniqueFd connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (connection.valid()) Admit(std::move(connection));
    }
  }
  for (const Guest& guest : guests_) {
    if (guest.has_left) SendMessage(guest.connection.get(), kStopping);
  }
}

void ClientRegistry::Hear(Guest& guest) {
  if (const std::optional<std::string> message = ReceiveMessage(guest.connection.get())) {
    if (*message == kOnlyWaiting) guest.needs_services = false;
    if (absl::StartsWith(*message, kOwnsRun)) guest.run_id = message->substr(kOwnsRun.size());
    return;
  }
  guest.has_left = true;
  guest.needs_services = false;
  if (guest.run_id.empty()) return;
  // The orchestrator sees the broken stream too, but if it were stopped first it would take the
  // run for one to begin again.
  const absl::Status cancelled =
      Client(ForOwnerSocket(owner_socket_)).Call(rpc::kCancelRun, guest.run_id).status();
  if (!cancelled.ok()) {
    LogSupervisorEvent(absl::StrCat("cannot cancel run ", guest.run_id, ": ", cancelled.message()));
  }
}

bool ClientRegistry::IsOver() const {
  return mode_ == ServiceMode::kOnDemand && std::ranges::none_of(guests_, &Guest::needs_services);
}

}  // namespace fixrunner::cli
