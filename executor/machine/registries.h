#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "common/addresses.h"
#include "common/settings.h"
#include "executor/machine/account.h"
#include "executor/machine/machine.h"
#include "executor/machine/toolchains.h"
#include "executor/proxy/install_proxy.h"

namespace fixrunner::executor {

// Where the machine keeps what a package manager has downloaded.
struct DownloadCache {
  std::string name;
  std::filesystem::path folder;
  // If set, only an install by this program gets it.
  std::string program;
  // For a cache that the install may write to: the variable that names it, and the one subfolder
  // of the machine's that it may see.
  std::string variable;
  std::string part;
  // For one that it may only read: makes the command use it, at the given path.
  std::function<void(const std::filesystem::path&, CommandPlan&)> use_read_only;
};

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

  std::vector<DownloadCache> caches;
};

Registries ReadRegistries(const Account& account, const Toolchains& toolchains);

// Keeps an install's downloads out of its HOME, unless later commands need them there. With `lend`
// it may also read those that the machine has.
void PlanCaches(const Registries& registries, const CommandSite& site, bool lend,
                CommandPlan& plan);

// A part of Node.js's row. `npm` is npm's registries, which count where Yarn has none.
void ReadYarnSettings(const Account& account, const KeyValues& npm, Registries& registries);

// Takes a package manager's own proxy setting where the environment has none.
void OfferUpstream(const std::string& http, const std::string& https, Registries& registries);

}  // namespace fixrunner::executor
