#pragma once

#include <string>

#include "api/client/client.h"

namespace fixrunner::cli {

// With these, lost contact is always UNAVAILABLE and names the address.
ClientOptions ForServer(const std::string& address, const std::string& token, const Tls& tls);
ClientOptions ForOwnerSocket(const std::string& address);

}  // namespace fixrunner::cli
