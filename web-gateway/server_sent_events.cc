#include "web-gateway/server_sent_events.h"

#include <ostream>

#include "api/json/public_json.h"

namespace fixrunner::gateway {
namespace {

constexpr absl::Duration kClientCheckInterval = absl::Milliseconds(500);
constexpr absl::Duration kKeepAliveInterval = absl::Seconds(15);

}  // namespace

void WriteEvent(const v1::RunEvent& event, std::ostream& out) {
  out << "id: " << event.number() << "\ndata: " << ToJson(event) << "\n\n";
}

void RelayEvents(EventStream& events, std::ostream& out, const std::function<bool()>& client_left) {
  absl::Duration quiet;
  while (out.flush() && !events.end()) {
    if (const std::optional<v1::RunEvent> event = events.Next(kClientCheckInterval)) {
      WriteEvent(*event, out);
      quiet = absl::ZeroDuration();
    } else if (client_left()) {
      return;
    } else if ((quiet += kClientCheckInterval) >= kKeepAliveInterval) {
      out << ": keep-alive\n\n";
      quiet = absl::ZeroDuration();
    }
  }
  if (events.end() && !events.end()->ok()) out << ": interrupted; resume with Last-Event-ID\n\n";
}

}  // namespace fixrunner::gateway
