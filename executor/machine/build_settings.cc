#include "executor/machine/build_settings.h"

#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/http/url.h"
#include "common/lenient_json.h"
#include "executor/machine/host_files.h"
#include "executor/machine/registries.h"

namespace fixrunner::executor {
namespace {

constexpr char kLentToBuild[] = "/run/build-settings/";

void AddProxiesOfBuild(const UpstreamProxies& proxies, KeyValues& variables) {
  for (const auto& [name, value] : KeyValues{{"http_proxy", WithoutCredentials(proxies.http)},
                                             {"https_proxy", WithoutCredentials(proxies.https)},
                                             {"no_proxy", absl::StrJoin(proxies.bypass, ",")}}) {
    if (!value.empty()) variables[name] = variables[absl::AsciiStrToUpper(name)] = value;
  }
}

// None lies in HOME, where a Dockerfile may write its own.
KeyValues FilesOfBuild(KeyValues home_files, KeyValues& variables) {
  KeyValues files;
  for (const auto& [own, variable] : KeyValues{{".config/pip/pip.conf", "PIP_CONFIG_FILE"},
                                               {".npmrc", "NPM_CONFIG_GLOBALCONFIG"}}) {
    if (home_files[own].empty()) continue;
    variables[variable] = kLentToBuild + std::filesystem::path(own).filename().string();
    files[variables[variable]] = home_files[own];
  }
  // Cargo looks in each folder above the one that it runs in.
  const std::string& cargo = home_files[".cargo/config.toml"];
  if (absl::StrContains(cargo, '=')) files["/.cargo/config.toml"] = cargo;
  for (const absl::string_view line :
       absl::StrSplit(home_files[".config/go/env"], '\n', absl::SkipEmpty())) {
    variables.insert(
        std::pair<std::string, std::string>(absl::StrSplit(line, absl::MaxSplits('=', 1))));
  }
  return files;
}

}  // namespace

std::string BuildSettingsJson(const KeyValues& environment) {
  const Account account(environment);
  const Registries registries = ReadRegistries(account, Toolchains(account));
  KeyValues variables = registries.online_environment;
  KeyValues files = FilesOfBuild(registries.home_files, variables);
  // These are about the machine's own toolchains, and not about where packages come from.
  std::erase_if(variables, [](const auto& variable) {
    const std::string& name = variable.first;
    return name.starts_with("FIXRUNNER_") || name.starts_with("npm_package_") ||
           name == "GOFLAGS" || name == "GOTOOLCHAIN";
  });

  KeyValues lent;
  for (const std::filesystem::path& path : registries.paths) {
    if (!Exists(path) || IsWithin(RealPath(account.home()), RealPath(path))) continue;
    lent.emplace(path, absl::StrCat(kLentToBuild, lent.size(), "-", path.filename().native()));
  }
  KeyValues mounts;
  for (KeyValues* texts : {&variables, &files}) {
    for (auto& [name, text] : *texts) {
      absl::StrReplaceAll(lent, &text);
      for (const auto& [own, seen] : lent) {
        if (absl::StrContains(text, seen)) mounts.emplace(seen, own);
      }
    }
  }
  AddProxiesOfBuild(registries.upstream, variables);
  return lenient::Print({{"variables", variables}, {"files", files}, {"mounts", mounts}});
}

}  // namespace fixrunner::executor
