#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/certificates.h"
#include "executor/machine/host_files.h"
#include "executor/machine/toolchain_table.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

constexpr absl::string_view kHarmlessKeys[] = {
    "ca", "ca[]", "strict-ssl", "replace-registry-host", "maxsockets", "fetch-retries",
    "fetch-timeout", "omit-lockfile-registry-resolved",
    // These decide what is installed, and which of its scripts run.
    "allow-directory", "allow-file", "allow-git", "allow-remote", "allow-scripts",
    "allow-scripts[]", "dangerously-allow-all-scripts", "strict-allow-scripts", "ignore-scripts",
    "legacy-peer-deps", "strict-peer-deps"};

std::string WithVariables(absl::string_view text, const Account& account) {
  std::string result;
  while (true) {
    const size_t start = text.find("${");
    const size_t end = text.find('}', start);
    if (end == absl::string_view::npos) return absl::StrCat(result, text);
    const absl::string_view name = absl::StripSuffix(text.substr(start + 2, end - start - 2), "?");
    absl::StrAppend(&result, text.substr(0, start), account.Variable({name}));
    text.remove_prefix(end + 1);
  }
}

KeyValues ReadNpmrc(const fs::path& file, const Account& account) {
  KeyValues values = AssignmentsOf(file);
  for (auto& [key, value] : values) value = WithVariables(value, account);
  return values;
}

KeyValues FromEnvironment(const Account& account) {
  constexpr absl::string_view kPrefix = "npm_config_";
  KeyValues values;
  for (const auto& [name, value] : account.environment()) {
    if (!absl::StartsWithIgnoreCase(name, kPrefix) || value.empty()) continue;
    const std::string key = absl::AsciiStrToLower(name.substr(kPrefix.size()));
    values[key.starts_with('@') ? key : absl::StrReplaceAll(key, {{"_", "-"}})] = value;
  }
  return values;
}

fs::path PathOr(const KeyValues& values, const std::string& key, const fs::path& fallback,
                const Account& account) {
  return values.contains(key) ? account.Expand(values.at(key)) : fallback;
}

// From the strongest source to the weakest: `merge` keeps what is already there.
KeyValues ReadNpmLayers(const Account& account, const Toolchains& toolchains) {
  KeyValues values = FromEnvironment(account);
  values.merge(
      ReadNpmrc(PathOr(values, "userconfig", account.home() / ".npmrc", account), account));
  const fs::path npm = toolchains.PrefixOf("npm");
  const KeyValues built_in = npm.empty() ? KeyValues() : ReadNpmrc(npm / "npmrc", account);
  KeyValues places = values;
  places.insert(built_in.begin(), built_in.end());
  const fs::path prefix = PathOr(places, "prefix", toolchains.PrefixOf("node"), account);
  const fs::path global = PathOr(places, "globalconfig", prefix / "etc/npmrc", account);
  if (global.is_absolute()) values.merge(ReadNpmrc(global, account));
  values.merge(ReadNpmrc(account.config() / "pnpm/rc", account));
  return values;
}

// Gives the settings that name registries, as commands get them.
KeyValues ReadNpmSettings(const Account& account, const Toolchains& toolchains,
                          Registries& registries) {
  KeyValues values = ReadNpmLayers(account, toolchains);
  KeyValues admitted;
  std::string& npmrc = registries.home_files[".npmrc"];
  for (const auto& [key, value] : values) {
    if (key == "registry" || (key.starts_with('@') && key.ends_with(":registry"))) {
      admitted[key] = registries.Admit("npm", value);
      absl::StrAppend(&npmrc, key, "=\"", admitted[key], "\"\n");
    } else if (key == "cafile") {
      absl::StrAppend(&npmrc, key, "=\"", registries.Admit("npm", account.Expand(value).native()),
                      "\"\n");
      // For the managers and install scripts that read no npmrc.
      registries.online_environment.emplace("NODE_EXTRA_CA_CERTS", account.Expand(value));
    } else if (key == "nodedir") {
      // With it node-gyp needs no download. In a file, it would make every npm command warn.
      registries.online_environment["npm_package_config_node_gyp_nodedir"] =
          registries.Admit("npm", value);
    } else if (std::ranges::count(kHarmlessKeys, key) > 0) {
      for (const absl::string_view item : absl::StrSplit(value, '\n')) {
        const bool quoted = absl::StrContains(item, "\\n");
        absl::StrAppend(&npmrc, key, quoted ? "=\"" : "=", item, quoted ? "\"\n" : "\n");
      }
    } else if (key.starts_with("//") || key.starts_with("_auth") || key.starts_with("-auth")) {
      registries.withheld.insert("npm");
    }
  }
  // Left to itself, pnpm puts its store in the repository when HOME is another mount.
  registries.home_files[".config/pnpm/rc"] = "store-dir=~/.local/share/pnpm/store\n";
  registries.environment["pnpm_config_store_dir"] = "~/.local/share/pnpm/store";

  // npm's logs lie beside its cache, and may hold anything.
  registries.caches.push_back({.name = "npm",
                               .folder = PathOr(values, "cache", account.home() / ".npm", account),
                               .variable = "npm_config_cache",
                               .part = "_cacache"});
  // This holds what registries said of packages. The packages stay in its store, in HOME.
  registries.caches.push_back(
      {.name = "pnpm",
       .folder = PathOr(values, "cache-dir", account.cache() / "pnpm", account),
       .program = "pnpm",
       .variable = "npm_config_cache_dir"});
  for (const char* key : {"proxy", "https-proxy"}) {
    if (values[key] == "false" || values[key] == "null") values[key].clear();
  }
  OfferUpstream(values["proxy"], values["https-proxy"], registries);
  for (const absl::string_view domain : absl::StrSplit(values["noproxy"], ',', absl::SkipEmpty())) {
    registries.upstream.bypass.emplace_back(absl::StripAsciiWhitespace(domain));
  }
  return admitted;
}

void ReadNodeSettings(const Account& account, const Toolchains& toolchains,
                      Registries& registries) {
  const KeyValues npm = ReadNpmSettings(account, toolchains, registries);
  ReadYarnSettings(account, npm, registries);
  std::erase_if(registries.home_files, [](const auto& file) { return file.second.empty(); });
  // Some npm commands fail unless the folder for global packages exists.
  registries.home_files[".local/lib/.keep"] = "";
  // Public keys. Set but empty, it turns off a check that most mirrors cannot pass.
  if (const auto keys = account.environment().find("COREPACK_INTEGRITY_KEYS");
      keys != account.environment().end()) {
    registries.online_environment.insert(*keys);
  }
}

void PassNetworkToNode(const CommandSite& site, KeyValues& environment) {
  // A fetched Node.js knows only its own authorities, and so none that the machine adds.
  if (site.network != CommandNetwork::kNone && !site.toolchains.search_path.empty()) {
    if (const char* file = MachineAuthorities()) environment.emplace("NODE_EXTRA_CA_CERTS", file);
  }
  // Later Yarn and Node.js do not heed the usual variables unless they are told to.
  for (const std::string name : {"HTTP_PROXY", "HTTPS_PROXY"}) {
    if (environment.contains(name)) environment["YARN_" + name] = environment[name];
  }
  if (site.network == CommandNetwork::kAgent) environment["NODE_USE_ENV_PROXY"] = "1";
}

}  // namespace

ToolchainRow NodeToolchain() {
  return {
      .programs = {"node", "npm", "npx", "corepack", "pnpm", "yarn", "bun", "deno"},
      .prefix_signs = {"include/node", "lib/node_modules", "lib/cli.js", "lib/npm.js",
                       "dist/pnpm.cjs"},
      .prefix_settings = {"etc/npmrc"},
      .environment = {{"npm_config_update_notifier", "false"},
                      {"npm_config_audit", "false"},
                      {"npm_config_fund", "false"},
                      {"COREPACK_ENABLE_DOWNLOAD_PROMPT", "0"},
                      {"COREPACK_ENABLE_AUTO_PIN", "0"}},
      .offline_environment = {{"npm_config_fetch_retries", "0"}, {"COREPACK_ENABLE_NETWORK", "0"}},
      .location_variables = {"NODE_EXTRA_CA_CERTS", "COREPACK_NPM_REGISTRY"},
      .version_queries = {{"Node.js",
                           {"node", "--version"},
                           "JavaScript projects and the fixtures"},
                          {"npm", {"npm", "--version"}, "npm projects and the fixtures"}},
      .read_settings = ReadNodeSettings,
      .adjust_environment = PassNetworkToNode};
}

}  // namespace fixrunner::executor
