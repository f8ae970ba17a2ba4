#pragma once

#include "absl/status/status.h"
#include "executor/proxy/logins.h"
#include "executor/proxy/route.h"

namespace fixrunner::executor {

// Sends a request on with the login, and gives the client the answer less all that could tell it
// the secret: cookies, the body of an error or a redirect, and any echo. The client follows a
// redirect itself, so the login never goes where that leads. It fails only while the client has
// been sent nothing.
absl::Status ExchangeWithLogin(ProxyRequest request, const Login& login, Route& route,
                               Connection& client);

}  // namespace fixrunner::executor
