#include "executor/machine/registries.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/http/url.h"
#include "executor/machine/toolchain_table.h"

namespace fixrunner::executor {
namespace {

void ReadSharedVariables(const Account& account, Registries& registries) {
  std::vector<std::string> names = {"SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE",
                                    "NIX_SSL_CERT_FILE"};
  for (const ToolchainRow& row : ToolchainTable()) {
    names.insert(names.end(), row.location_variables.begin(), row.location_variables.end());
  }
  for (const std::string& name : names) {
    const std::string value = account.Variable({name});
    if (!value.empty()) registries.online_environment[name] = registries.Admit(name, value);
  }
  for (const absl::string_view folder :
       absl::StrSplit(account.Variable({"SSL_CERT_DIR"}), ':', absl::SkipEmpty())) {
    registries.Admit("SSL_CERT_DIR", folder);
  }
  registries.upstream = {
      .http = account.Variable({"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}),
      .https = account.Variable({"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}),
      .bypass = absl::StrSplit(account.Variable({"no_proxy", "NO_PROXY"}), absl::ByAnyChar(", "),
                               absl::SkipEmpty())};
}

}  // namespace

std::string Registries::Admit(absl::string_view manager, absl::string_view location) {
  if (!absl::StrContains(location, "://") || absl::StartsWith(location, "file://")) {
    const absl::string_view path = absl::StripPrefix(location, "file://");
    if (absl::StartsWith(path, "/")) paths.emplace(std::string(path));
    return std::string(location);
  }
  std::string kept = WithoutCredentials(location);
  if (const auto url = Url::Parse(absl::StripPrefix(kept, "sparse+"))) hosts.push_back(url->server);
  if (kept != location) withheld.emplace(manager);
  return kept;
}

void OfferUpstream(const std::string& http, const std::string& https, Registries& registries) {
  if (registries.upstream.http.empty()) registries.upstream.http = http;
  if (registries.upstream.https.empty()) registries.upstream.https = https.empty() ? http : https;
}

Registries ReadRegistries(const Account& account, const Toolchains& toolchains) {
  Registries registries;
  ReadSharedVariables(account, registries);
  for (const ToolchainRow& row : ToolchainTable()) {
    if (row.read_settings != nullptr) row.read_settings(account, toolchains, registries);
  }
  return registries;
}

}  // namespace fixrunner::executor
