#include "orchestrator/sources/git_remote.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/http/url.h"
#include "common/settings.h"
#include "common/status.h"

namespace fixrunner::orchestrator {
namespace {

// They are set while a git hook runs, and would lead git to the hook's repository.
constexpr const char* kRepositoryVariables[] = {"GIT_DIR",
                                                "GIT_WORK_TREE",
                                                "GIT_COMMON_DIR",
                                                "GIT_INDEX_FILE",
                                                "GIT_NAMESPACE",
                                                "GIT_SHALLOW_FILE",
                                                "GIT_QUARANTINE_PATH",
                                                "GIT_OBJECT_DIRECTORY",
                                                "GIT_ALTERNATE_OBJECT_DIRECTORIES"};

void AppendForCurl(std::string* out, const std::string& address) {
  absl::StrAppend(out, absl::StrContains(address, ':') ? "[" + address + "]" : address);
}

// Narrow on purpose: git and its own libcurl must not find another host than the one that is
// checked.
bool IsPlainlyWritten(const Url& url, const std::string& text) {
  static const LazyRE2 kLogin = {R"([\w.~%!$&'()*+,;=:-]*)"};
  static const LazyRE2 kHost = {R"([\w:-]+(\.[\w-]+)*)"};
  return RE2::FullMatch(url.credentials, *kLogin) && RE2::FullMatch(url.server.host, *kHost) &&
         std::ranges::all_of(text, absl::ascii_isgraph) &&
         absl::EqualsIgnoreCase(text, url.ToString());
}

}  // namespace

GitRemote RemoteForOwner(const std::string& url) {
  GitRemote remote{.url = url, .environment = CurrentEnvironment()};
  for (const char* name : kRepositoryVariables) remote.environment.erase(name);
  remote.environment["GIT_ALLOW_PROTOCOL"] = "https:http:ssh:git:file";
  return remote;
}

absl::StatusOr<GitRemote> RemoteForNetworkClient(const std::string& url, const AddressRule& rule,
                                                 const std::filesystem::path& home) {
  if (!absl::StartsWithIgnoreCase(url, "https://")) {
    return absl::PermissionDeniedError("a git URL sent over the network must begin with https://");
  }
  const std::optional<Url> parsed = Url::Parse(url);
  if (!parsed || !IsPlainlyWritten(*parsed, url)) {
    return Invalid("the git URL is not of the form https://host[:port]/path");
  }
  const HostPort& target = parsed->server;
  ASSIGN_OR_RETURN(const std::vector<std::string> addresses, rule.Resolve(target));

  GitRemote remote{.url = parsed->ToString(),
                   .environment = {{"HOME", home},
                                   {"GIT_CONFIG_NOSYSTEM", "1"},
                                   {"GIT_ALLOW_PROTOCOL", "https"}},
                   .settings = {"http.followRedirects=false"}};
  // An IPv6 address is not looked up, and curl takes none as the name in a pin.
  if (!absl::StrContains(target.host, ':')) {
    remote.settings.push_back(absl::StrCat("http.curloptResolve=", target.host, ":", target.port,
                                           ":", absl::StrJoin(addresses, ",", AppendForCurl)));
  }
  for (const char* name : {"PATH", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH"}) {
    if (const char* value = std::getenv(name)) remote.environment[name] = value;
  }
  return remote;
}

}  // namespace fixrunner::orchestrator
