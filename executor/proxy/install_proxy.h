#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/addresses.h"
#include "executor/proxy/logins.h"

namespace fixrunner::executor {

// Where a sandboxed install finds the proxy, on its own loopback.
inline constexpr absl::string_view kProxyAddress = "127.0.0.1:23128";

// The operator's own proxies, as URLs that may hold credentials. Empty: connect directly.
struct UpstreamProxies {
  std::string http;
  std::string https;
  // NO_PROXY, split at its commas.
  std::vector<std::string> bypass;
};

class LoginTls;

struct ProxyOptions {
  AddressRule rule;
  // If set, a server must also be one of these, which are as NetworkRule's.
  std::optional<std::vector<std::string>> only_hosts;
  // An agent's own hosts, which neither of those binds.
  std::optional<AddressRule> granted;
  UpstreamProxies upstream;
  // The files that the package managers' settings name, their authorities among them.
  std::vector<std::filesystem::path> named_files;
  std::vector<Login> logins;
  // Set if a login is for https.
  std::shared_ptr<const LoginTls> tls;
};

// The only way out of one sandboxed install: an HTTP proxy that applies the address rule, and adds
// the logins.
class InstallProxy {
 public:
  // Listens on Unix sockets in `folder`, which must exist and be empty; its path may be of any
  // length. Show the folder in the sandbox, read-only, and give it to Relay::Listen there.
  static absl::StatusOr<std::unique_ptr<InstallProxy>> Start(const ProxyOptions& options,
                                                             const std::filesystem::path& folder);
  // Ends every connection, and waits for no peer or resolver. The folder is the caller's to remove.
  ~InstallProxy();

  // For Exit.refused_hosts: `host:port`, once each, at most 20. A host is listed before the command
  // hears of its refusal. Safe to call from any thread.
  std::vector<std::string> RefusedHosts() const;

 private:
  class Server;
  explicit InstallProxy(std::shared_ptr<Server> server);
  std::shared_ptr<Server> server_;
};

}  // namespace fixrunner::executor
