#include "executor/local/login_setup.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "executor/machine/host_files.h"
#include "executor/machine/java_trust_store.h"
#include "executor/proxy/login_tls.h"

namespace fixrunner::executor {
namespace {

constexpr char kAuthoritiesFile[] = "/run/fixrunner/authorities.pem";
constexpr char kJavaAuthoritiesFile[] = "/run/fixrunner/authorities.jks";

}  // namespace

absl::Status SetUpLogins(const Settings& settings, ProxyOptions& proxy, std::vector<Mount>& mounts,
                         KeyValues& environment) {
  ASSIGN_OR_RETURN(proxy.logins, ParseLogins(settings.Text(Setting::kRegistryLogins)));
  bool needs_tls = false;
  for (const Login& login : proxy.logins) {
    proxy.rule.registries.push_back(login.registry.server);
    needs_tls |= login.registry.secure;
  }
  if (!needs_tls) return absl::OkStatus();

  std::vector<std::filesystem::path> files = proxy.named_files;
  std::erase_if(files, [](const auto& file) { return !HoldsCertificates(file); });
  ASSIGN_OR_RETURN(proxy.tls, LoginTls::Create(proxy.logins, files));
  const std::string& authorities = proxy.tls->authorities();
  // A file that a package manager's settings name would win over the variables below.
  for (Mount& mount : mounts) {
    const bool is_lent_to_image =
        mount.kind == Mount::Kind::kReadOnly && mount.path != mount.source &&
        std::ranges::count(files, std::filesystem::path(mount.source)) > 0;
    if (is_lent_to_image) mount = {Mount::Kind::kText, mount.path, authorities};
  }
  for (std::filesystem::path& file : files) file = RealPath(file);
  files.emplace_back(kAuthoritiesFile);
  for (const std::filesystem::path& file : files) {
    std::erase_if(mounts, [&](const Mount& mount) { return mount.path == file; });
    mounts.push_back({Mount::Kind::kText, file, authorities});
  }
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT",
                           "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO", "GIT_SSL_CAINFO"}) {
    environment[name] = kAuthoritiesFile;
  }
  mounts.push_back({Mount::Kind::kText, kJavaAuthoritiesFile, TrustStoreOf(authorities)});
  absl::StrAppend(&environment["JAVA_TOOL_OPTIONS"],
                  " -Djavax.net.ssl.trustStore=", kJavaAuthoritiesFile,
                  " -Djavax.net.ssl.trustStoreType=JKS");
  return absl::OkStatus();
}

}  // namespace fixrunner::executor
