#include <initializer_list>
#include <sstream>

#include "executor/machine/host_files.h"
#include "executor/machine/registries.h"
#include "executor/machine/toml_file.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;
using Keys = std::initializer_list<const char*>;

// Picks the harmless keys of Cargo's tables.
struct Filter {
  toml::table Table(const toml::table& table, Keys plain, Keys urls, Keys paths) const {
    toml::table kept;
    for (const char* key : plain) {
      if (table.contains(key)) kept.insert(key, table[key]);
    }
    for (const char* key : urls) {
      if (const auto url = table[key].value<std::string>()) {
        kept.insert(key, registries.Admit("Cargo", *url));
      }
    }
    for (const char* key : paths) {
      if (const auto path = table[key].value<std::string>()) {
        kept.insert(key, registries.Admit("Cargo", (base / *path).native()));
      }
    }
    return kept;
  }

  toml::table EachTable(const toml::table& tables, Keys plain, Keys urls, Keys paths) const {
    toml::table kept;
    for (const auto& [name, entry] : tables) {
      if (entry.is_table()) kept.insert(name, Table(*entry.as_table(), plain, urls, paths));
    }
    return kept;
  }

  // What relative paths start from.
  fs::path base;
  Registries& registries;
};

void ReadVariables(const Account& account, Registries& registries) {
  for (const auto& [name, value] : account.environment()) {
    if (!name.starts_with("CARGO_REGISTRIES_")) continue;
    if (name.ends_with("_INDEX") || name.ends_with("_PROTOCOL")) {
      registries.environment[name] = registries.Admit("Cargo", value);
    } else if (name.ends_with("_TOKEN")) {
      registries.withheld.insert("Cargo");
    }
  }
}

}  // namespace

void ReadCargoSettings(const Account& account, Registries& registries) {
  const fs::path home = account.cargo_home();
  registries.cargo_cache = home / "registry/cache";
  ReadVariables(account, registries);

  const toml::table config = ReadToml(home / (Exists(home / "config") ? "config" : "config.toml"));
  if (config.empty()) return;
  const Filter filter{home.parent_path(), registries};
  const toml::table kept{
      {"source", filter.EachTable(TableAt(config, "source"), {"replace-with"}, {"registry"},
                                  {"directory", "local-registry"})},
      {"registries", filter.EachTable(TableAt(config, "registries"), {"protocol"}, {"index"}, {})},
      {"http", filter.Table(TableAt(config, "http"), {"timeout", "multiplexing", "check-revoke"},
                            {}, {"cainfo"})},
      {"net", filter.Table(TableAt(config, "net"), {"retry", "git-fetch-with-cli"}, {}, {})}};
  std::ostringstream text;
  text << kept << "\n";
  registries.home_files[".cargo/config.toml"] = text.str();
  OfferUpstream(config["http"]["proxy"].value_or(std::string()), "", registries);
}

}  // namespace fixrunner::executor
