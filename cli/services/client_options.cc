#include "cli/services/client_options.h"

#include "absl/strings/str_cat.h"

namespace fixrunner::cli {

ClientOptions ForServer(const std::string& address, const std::string& token, const Tls& tls) {
  const auto explain = [address, has_token = !token.empty()](const absl::Status& status) {
    if (absl::IsUnauthenticated(status)) {
      return absl::UnauthenticatedError(absl::StrCat(
          address, has_token ? " does not accept this" : " needs an", " ACCESS_TOKEN"));
    }
    if (!IsLostContact(status)) return status;
    return absl::UnavailableError(
        absl::StrCat("no answer from the orchestrator at ", address, ": ", status.message()));
  };
  return {.address = address,
          .token = token,
          .tls = tls,
          .timeouts = {{rpc::kRead, absl::Minutes(1)},
                       {rpc::kWrite, absl::Minutes(1)},
                       {rpc::kSlow, absl::Hours(1)}},
          .explain = explain};
}

ClientOptions ForOwnerSocket(const std::string& address) {
  ClientOptions options = ForServer(address, /*token=*/"", /*tls=*/{});
  options.is_supervised = true;
  return options;
}

}  // namespace fixrunner::cli
