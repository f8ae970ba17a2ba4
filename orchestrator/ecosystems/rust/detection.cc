#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/rust/toolchain_pins.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

Words OnAllCrates(Words command, const Tree& tree) {
  if (HasMatch(TextOf(tree, "Cargo.toml"), R"((?m)^\s*\[workspace[\].])")) {
    command.push_back("--workspace");
  }
  return command;
}

std::optional<ProjectCommands> DetectCargo(const Tree& tree) {
  if (!tree.contains("Cargo.toml")) return std::nullopt;
  // Without --no-fail-fast, one failing test binary would hide the results of the rest.
  return ProjectCommands{.install = {"cargo", "fetch"},
                         .test = OnAllCrates({"cargo", "test", "--no-fail-fast"}, tree),
                         .build = OnAllCrates({"cargo", "build"}, tree)};
}

std::optional<InstallNeeds> NeedsOfCargo(const Tree& tree, const Words& install) {
  if (install != Words{"cargo", "fetch"} && install != Words{"cargo", "fetch", "--locked"}) {
    return std::nullopt;
  }
  InstallNeeds needs{
      .manifests = FilesMatching(
          tree, R"((.*/)?(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?))"),
      .pinned = tree.contains("Cargo.lock"),
      .precompile = OnAllCrates({"cargo", "test", "--no-run"}, tree)};
  // Cargo refuses a manifest whose targets it cannot find, but does not read them to fetch.
  needs.manifests.merge(StandInsFor(FilesMatching(
      tree, R"((.*/)?(src/(lib|main)|(src/bin|examples|tests|benches)/[^/]+(/main)?)\.rs)")));
  // Vendored crates are checked against their checksums.
  if (!FilesMatching(tree, R"(.*/\.cargo-checksum\.json)").empty()) {
    needs.sources = SourceUse::kReads;
  }
  return needs;
}

const RegisterEcosystem kRust({
    .kinds = {"Cargo"},
    .test_programs = "^cargo$",
    .detect = DetectCargo,
    .install_needs = NeedsOfCargo,
    .toolchains = RustToolchains,
    .detection_order = 40,
    .listing_order = 40,
    .import_keywords = {"use"},
    .entry_modules = {"mod"},
    .dependency_paths = {"/.cargo/"},
});

}  // namespace
}  // namespace fixrunner::orchestrator
