#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "executor/proxy/connection.h"
#include "executor/proxy/logins.h"

struct ssl_ctx_st;

namespace fixrunner::executor {

// To add a login to https requests, the proxy is the registry to the install, with a certificate of
// an authority that is made for that one install, and a client to the registry. Safe to use from
// any thread.
class LoginTls {
 public:
  // Registries are checked against the system's authorities, and any in `files`.
  static absl::StatusOr<std::shared_ptr<const LoginTls>> Create(
      const std::vector<Login>& logins, const std::vector<std::filesystem::path>& files);

  // In PEM form, all that the install should trust: those authorities and this one.
  const std::string& authorities() const { return authorities_; }

  // `host` is that of a login. UNAVAILABLE: the handshake failed, with the reason.
  absl::Status AcceptAs(const std::string& host, Connection& client) const;
  absl::Status ConnectTo(const std::string& host, Connection& registry) const;

 private:
  std::string authorities_;
  std::shared_ptr<ssl_ctx_st> client_;
  std::map<std::string, std::shared_ptr<ssl_ctx_st>> servers_;
};

// Whether the file has a certificate in PEM form.
bool HoldsCertificates(const std::filesystem::path& file);

}  // namespace fixrunner::executor
