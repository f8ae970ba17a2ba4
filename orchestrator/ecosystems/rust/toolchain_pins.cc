#include "orchestrator/ecosystems/rust/toolchain_pins.h"

#include "orchestrator/ecosystems/pin_files.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// In rustup's order. The file with no extension is TOML, or just the channel.
std::vector<Pin> RustPins(const Tree& tree) {
  for (const char* path : {"rust-toolchain", "rust-toolchain.toml"}) {
    if (!tree.contains(path)) continue;
    if (!HasMatch(TextOf(tree, path), "=")) return PinsInFile(tree, path);
    return {{TomlString(tree, path, "toolchain.channel"), path}};
  }
  return PinsOfVersionManagers(tree, {"rust"});
}

std::string PackageSetting(const Tree& tree, const std::string& key) {
  const std::string own = TomlString(tree, "Cargo.toml", "package." + key);
  return own.empty() ? TomlString(tree, "Cargo.toml", "workspace.package." + key) : own;
}

}  // namespace

std::vector<v1::ToolchainNeed> RustToolchains(const Tree& tree, const v1::Commands& commands) {
  // A channel may end with a date and the name of a host.
  static const LazyRE2 kChannel = {R"(^(\d+(?:\.\d+)+|stable|beta|nightly)(-\d{4}-\d\d-\d\d)?)"};
  const ToolchainUse use = UseOfToolchain(commands, "cargo|rustc");
  // Another language's install may build the crate, as an extension.
  if (use == ToolchainUse::kNo && !tree.contains("Cargo.toml")) return {};

  // Later compilers take earlier code, so only the least version is required.
  ToolchainNeeds needs("rust", use);
  for (const Pin& pin : RustPins(tree)) {
    const std::optional<Captures> channel = FirstMatch(pin.version, *kChannel);
    if (!channel) {
      needs.Prefer(pin);
    } else if ((*channel)[1] == "stable") {
      needs.Prefer({">=1", pin.origin});
    } else {
      if (!(*channel)[2].empty()) needs.Prefer({std::string((*channel)[0]), pin.origin});
      needs.Prefer({std::string((*channel)[1]), pin.origin});
    }
  }
  if (const std::string least = PackageSetting(tree, "rust-version");
      HasMatch(least, R"(^[\d.]+$)")) {
    needs.Require({">=" + least, "rust-version"});
  } else if (PackageSetting(tree, "edition") == "2024") {
    needs.Require({">=1.85", "edition 2024"});
  }
  return needs.List();
}

}  // namespace fixrunner::orchestrator
