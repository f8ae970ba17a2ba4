#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/http/url.h"
#include "executor/machine/host_files.h"
#include "executor/machine/registries.h"

namespace fixrunner::executor {
namespace {

// Yarn 1 has `key "value"` lines.
void ReadClassic(const Account& account, Registries& registries) {
  KeyValues values;
  for (const std::string& line : LinesOf(account.home() / ".yarnrc")) {
    const std::pair<absl::string_view, absl::string_view> words =
        absl::StrSplit(line, absl::MaxSplits(' ', 1));
    values[PlainValue(words.first)] = PlainValue(words.second);
  }
  for (const auto& [key, name] : KeyValues{{"registry", "YARN_REGISTRY"},
                                           {"cafile", "YARN_CAFILE"},
                                           {"cache-folder", "YARN_CACHE_FOLDER"}}) {
    if (const std::string value = account.Variable({name}); !value.empty()) values[key] = value;
  }
  std::string& yarnrc = registries.home_files[".yarnrc"];
  for (const auto& [key, value] : values) {
    if (key == "registry" || key.ends_with(":registry") || key == "cafile") {
      absl::StrAppend(&yarnrc, "\"", key, "\" \"", registries.Admit("Yarn", value), "\"\n");
    } else if (key == "strict-ssl") {
      absl::StrAppend(&yarnrc, key, " ", value, "\n");
    }
  }
  const std::string& cache = values["cache-folder"];
  // npm warns of this variable. Yarn 2 and later pass over it, and rightly: they run from their
  // cache.
  registries.caches.push_back(
      {.name = "yarn",
       .folder = cache.empty() ? account.cache() / "yarn" : account.Expand(cache),
       .program = "yarn",
       .variable = "npm_config_cache_folder"});
  OfferUpstream(values["proxy"], values["https-proxy"], registries);
}

// The scalars of a file of block mappings, by keys such as `npmScopes/acme/npmRegistryServer`.
KeyValues NestedValues(const std::filesystem::path& file) {
  KeyValues values;
  std::map<size_t, std::string> keys_by_indent;
  for (const absl::string_view line : LinesOf(file)) {
    const size_t colon = line.find(':');
    if (colon == absl::string_view::npos) continue;
    const size_t indent = line.find_first_not_of(' ');
    keys_by_indent.erase(keys_by_indent.upper_bound(indent), keys_by_indent.end());
    keys_by_indent[indent] = PlainValue(line.substr(0, colon));
    const auto name = [](std::string* out, const auto& key) { out->append(key.second); };
    values[absl::StrJoin(keys_by_indent, "/", name)] = PlainValue(line.substr(colon + 1));
  }
  return values;
}

// Yarn 2 and later.
void ReadModern(const Account& account, const KeyValues& npm, Registries& registries) {
  KeyValues values = NestedValues(account.home() / ".yarnrc.yml");
  for (const auto& [key, name] : KeyValues{{"npmRegistryServer", "YARN_NPM_REGISTRY_SERVER"},
                                           {"httpsCaFilePath", "YARN_HTTPS_CA_FILE_PATH"}}) {
    if (const std::string value = account.Variable({name}); !value.empty()) values[key] = value;
  }
  // It may be fetched for a user who has never set it up, and it reads no npmrc.
  std::set<std::string> from_npm;
  for (const auto& [key, value] : npm) {
    const std::string scope =
        key == "registry" ? "" : absl::StrCat("npmScopes/", key.substr(1, key.find(':') - 1), "/");
    const auto [entry, is_new] = values.emplace(scope + "npmRegistryServer", value);
    if (is_new) from_npm.insert(entry->first);
  }
  std::string top, scopes, plain_hosts;
  for (const auto& [key, value] : values) {
    const std::vector<std::string> names = absl::StrSplit(key, '/');
    const bool is_scope =
        names.size() == 3 && names[0] == "npmScopes" && names[2] == "npmRegistryServer";
    if (is_scope || key == "npmRegistryServer" || key == "httpsCaFilePath" || key == "caFilePath") {
      const std::string location = from_npm.contains(key) ? value : registries.Admit("Yarn", value);
      if (is_scope) absl::StrAppend(&scopes, "  \"", names[1], "\":\n    ");
      absl::StrAppend(is_scope ? &scopes : &top, names.back(), ": \"", location, "\"\n");
      if (const auto url = Url::Parse(location); url && !url->secure) {
        absl::StrAppend(&plain_hosts, "  - \"", url->server.host, "\"\n");
      }
    } else if (key == "enableStrictSsl") {
      absl::StrAppend(&top, key, ": ", value, "\n");
    } else if (absl::StartsWith(names.back(), "npmAuth")) {
      registries.withheld.insert("Yarn");
    }
  }
  if (!scopes.empty()) absl::StrAppend(&top, "npmScopes:\n", scopes);
  if (!plain_hosts.empty()) absl::StrAppend(&top, "unsafeHttpWhitelist:\n", plain_hosts);
  registries.home_files[".yarnrc.yml"] = top;
  OfferUpstream(values["httpProxy"], values["httpsProxy"], registries);
}

}  // namespace

void ReadYarnSettings(const Account& account, const KeyValues& npm, Registries& registries) {
  ReadClassic(account, registries);
  ReadModern(account, npm, registries);
}

}  // namespace fixrunner::executor
