#pragma once

#include <functional>
#include <iosfwd>

#include "api/client/client.h"

namespace fixrunner::gateway {

using EventStream = MessageStream<v1::RunEvent>;

// As a server-sent event whose id is the event's number.
void WriteEvent(const v1::RunEvent& event, std::ostream& out);

// Writes each event as it comes, until the stream ends or the client leaves. A comment goes out
// after every 15 quiet seconds, so that proxies keep the connection.
void RelayEvents(EventStream& events, std::ostream& out, const std::function<bool()>& client_left);

}  // namespace fixrunner::gateway
