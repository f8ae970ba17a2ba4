#include "orchestrator/sources/submodules.h"

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace fixrunner::orchestrator {

std::map<std::string, Submodule> ParseSubmodules(absl::string_view settings) {
  static const LazyRE2 kSetting = {R"(submodule\.(.+)\.(path|url|update)\n(.*))", RE2::Latin1};
  std::map<std::string, std::map<std::string, std::string>> by_name;
  for (const absl::string_view setting : absl::StrSplit(settings, '\0')) {
    std::string name, key, value;
    if (RE2::FullMatch(std::string(setting), *kSetting, &name, &key, &value)) {
      by_name[name][key] = value;
    }
  }
  std::map<std::string, Submodule> by_path;
  for (auto& [name, keys] : by_name) {
    by_path[std::string(absl::StripSuffix(keys["path"], "/"))] = {keys["url"],
                                                                  keys["update"] == "none"};
  }
  return by_path;
}

std::string ResolveSubmoduleUrl(absl::string_view parent, absl::string_view url) {
  if (!absl::StartsWith(url, "./") && !absl::StartsWith(url, "../")) return std::string(url);
  // The host and its login are never left, however far the URL climbs.
  const size_t scheme = parent.find("://");
  size_t root = scheme == parent.npos ? parent.find(':') : parent.find('/', scheme + 3);
  if (root == parent.npos && scheme != parent.npos) {
    return ResolveSubmoduleUrl(absl::StrCat(parent, "/"), url);
  }
  root = root == parent.npos ? 0 : root + 1;
  std::string folder = absl::StrCat(absl::StripSuffix(parent.substr(root), "/"), "/");
  if (folder == "/") folder.clear();
  while (absl::StartsWith(url, "./") || absl::StartsWith(url, "../")) {
    if (url[1] == '.' && !folder.empty()) {
      folder.pop_back();
      folder.resize(folder.rfind('/') + 1);
    }
    url.remove_prefix(url.find('/') + 1);
  }
  return absl::StrCat(parent.substr(0, root), folder, url);
}

std::string AsHttps(const std::string& url) {
  static const LazyRE2 kWithScheme = {R"((?:ssh|git)://(?:[^@/]*@)?([\w.-]+)(?::\d+)?/(.*))"};
  static const LazyRE2 kLikeScp = {R"([\w.-]+@([\w.-]+):/?(.*))"};
  std::string host, path;
  if (RE2::FullMatch(url, *kWithScheme, &host, &path) ||
      RE2::FullMatch(url, *kLikeScp, &host, &path)) {
    return absl::StrCat("https://", host, "/", path);
  }
  return url;
}

bool IsLocalGitUrl(absl::string_view url) {
  return absl::StartsWithIgnoreCase(url, "file:") || url.find(':') >= url.find('/');
}

}  // namespace fixrunner::orchestrator
