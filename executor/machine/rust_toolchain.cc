#include <initializer_list>
#include <sstream>

#include "executor/machine/host_files.h"
#include "executor/machine/toml_file.h"
#include "executor/machine/toolchain_table.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;
using Keys = std::initializer_list<const char*>;

// Cargo has no second place to look, and later commands need its crates in HOME. So the install
// starts by copying in those that its lockfile names. $1 is the machine's cache.
constexpr char kCopyLockedCrates[] = R"sh(
own=$HOME/.cargo/registry/cache
[ -f Cargo.lock ] && mkdir -p "$own" && tr -d '"\r' <Cargo.lock | (
  cd "$1" && while read -r key _ value; do
    [ "$key" = name ] && name=$value
    [ "$key" = version ] && for crate in */"$name-$value.crate"; do
      [ -f "$crate" ] && echo "$crate"
    done
  done | xargs -r cp --parents -t "$own"
)
shift
exec "$@"
)sh";

void CopyLockedCrates(const fs::path& cache, CommandPlan& plan) {
  plan.argv.insert(plan.argv.begin(), {"/bin/sh", "-c", kCopyLockedCrates, "sh", cache});
}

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

void ReadCargoSettings(const Account& account, const Toolchains& /*toolchains*/,
                       Registries& registries) {
  const fs::path home = account.Folder("CARGO_HOME", account.home() / ".cargo");
  registries.caches.push_back({.name = "cargo",
                               .folder = home / "registry/cache",
                               .program = "cargo",
                               .use_read_only = CopyLockedCrates});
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

KeyValues LocateRustup(const Account& account, const Toolchains& toolchains) {
  const fs::path home = account.Folder("RUSTUP_HOME", account.home() / ".rustup");
  if (toolchains.PathOf("rustup").empty() || !IsFolder(home)) return {};
  return {{"RUSTUP_HOME", home}, {"RUSTUP_AUTO_INSTALL", "0"}};
}

void ShowRustup(const Toolchains& toolchains, View& view) {
  if (!toolchains.environment().contains("RUSTUP_HOME")) return;
  view.Show(toolchains.environment().at("RUSTUP_HOME"));
  // rustup's proxies, and the subcommands that `cargo install` put there.
  const fs::path folder = toolchains.PathOf("rustup").parent_path();
  if (Exists(folder.parent_path() / "env") && Exists(folder / "rustdoc")) view.Show(folder);
  for (const char* name : {"rustdoc", "rustfmt", "cargo-fmt", "cargo-clippy", "clippy-driver"}) {
    view.Show(folder / name);
  }
}

std::vector<fs::path> RustupFiles(const Toolchains& toolchains) {
  if (!toolchains.environment().contains("RUSTUP_HOME")) return {};
  const fs::path home = toolchains.environment().at("RUSTUP_HOME");
  std::vector<fs::path> files = {home / "settings.toml"};
  for (const fs::path& one : EntriesOf(home / "toolchains")) files.push_back(one / "bin/rustc");
  return files;
}

}  // namespace

ToolchainRow RustToolchain() {
  return {.programs = {"cargo", "rustc", "rustup"},
          .prefix_signs = {"lib/rustlib"},
          .offline_environment = {{"CARGO_NET_OFFLINE", "true"}},
          .passed_variables = {"RUSTUP_TOOLCHAIN"},
          .location_variables = {"CARGO_HTTP_CAINFO"},
          .version_queries = {{"Cargo", {"cargo", "--version"}, "Rust projects"}},
          .locate = LocateRustup,
          .show = ShowRustup,
          .watched_paths = RustupFiles,
          .read_settings = ReadCargoSettings};
}

}  // namespace fixrunner::executor
