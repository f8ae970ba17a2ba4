#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "common/addresses.h"
#include "common/settings.h"
#include "executor/machine/account.h"
#include "executor/machine/toolchains.h"
#include "executor/proxy/install_proxy.h"

namespace fixrunner::executor {

// The package managers' settings, as far as commands get them. Keys are taken from lists of what is
// harmless, never by leaving out what looks secret.
struct Registries {
  // Notes where a URL or path of a setting leads, and gives it back without credentials.
  std::string Admit(absl::string_view manager, absl::string_view location);

  // By path relative to HOME.
  KeyValues home_files;
  // For every command.
  KeyValues environment;
  // For commands that have a network.
  KeyValues online_environment;

  std::vector<HostPort> hosts;
  // CA files, and folders of packages.
  std::set<std::filesystem::path> paths;
  UpstreamProxies upstream;
  // The package managers whose settings had credentials.
  std::set<std::string> withheld;

  // Where the machine keeps what each has downloaded.
  std::filesystem::path npm_cache, pnpm_cache, yarn_cache, pip_cache, go_cache, cargo_cache;
  // Empty if only the go command knows its default.
  std::string go_proxy;
};

Registries ReadRegistries(const Account& account, const Toolchains& toolchains);

// The parts of ReadRegistries. Each may name the operator's proxy, if none is known yet.
void ReadNpmSettings(const Account& account, const Toolchains& toolchains, Registries& registries);
void ReadYarnSettings(const Account& account, Registries& registries);
void ReadPipSettings(const Account& account, const Toolchains& toolchains, Registries& registries);
void ReadGoSettings(const Account& account, const Toolchains& toolchains, Registries& registries);
void ReadCargoSettings(const Account& account, Registries& registries);

// Takes a package manager's own proxy setting where the environment has none.
void OfferUpstream(const std::string& http, const std::string& https, Registries& registries);

}  // namespace fixrunner::executor
