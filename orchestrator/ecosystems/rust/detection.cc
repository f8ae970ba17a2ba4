#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "orchestrator/ecosystems/ecosystem.h"
#include "orchestrator/ecosystems/rust/toolchain_pins.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// Fetches the crates of the time $1 too, and keeps their lockfile. It may fail.
constexpr char kFetchDatedCrates[] = R"sh(
mv Cargo.lock "$HOME/.cargo/newest.lock" || exit 0
RUSTC_BOOTSTRAP=1 cargo generate-lockfile -q -Zunstable-options --publish-time "$1" 2>/dev/null &&
  cargo fetch -q && cp Cargo.lock "$HOME/.cargo/dated.lock"
cp "$HOME/.cargo/newest.lock" Cargo.lock
)sh";

// Compiles by its arguments, with those crates if only they serve.
constexpr char kCompileWithCratesThatWork[] = R"sh(
"$@" && exit
[ -f "$HOME/.cargo/dated.lock" ] && cp "$HOME/.cargo/dated.lock" Cargo.lock || exit
echo "Trying the dependencies of the commit's own time." >&2
"$@" || { cp "$HOME/.cargo/newest.lock" Cargo.lock; false; }
)sh";

constexpr char kLockAsOf[] = R"sh(
RUSTC_BOOTSTRAP=1 cargo generate-lockfile -Zunstable-options --publish-time "$1" ||
  { echo "error: --as-of needs Cargo 1.93 or later, and a registry that dates its crates" >&2; false; }
)sh";

bool HasUnlockedDependencies(const Tree& tree) {
  return !tree.contains("Cargo.lock") &&
         HasMatch(TextOf(tree, "Cargo.toml"), R"((?m)^\s*\[(workspace|.*dependencies)[\].])");
}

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
  if (HasUnlockedDependencies(tree)) {
    needs.precompile.insert(needs.precompile.begin(),
                            {"sh", "-c", kCompileWithCratesThatWork, "sh"});
  }
  // Cargo refuses a manifest whose targets it cannot find, but does not read them to fetch.
  needs.manifests.merge(StandInsFor(FilesMatching(
      tree, R"((.*/)?(src/(lib|main)|(src/bin|examples|tests|benches)/[^/]+(/main)?)\.rs)")));
  // Vendored crates are checked against their checksums.
  if (!FilesMatching(tree, R"(.*/\.cargo-checksum\.json)").empty()) {
    needs.sources = SourceUse::kReads;
  }
  return needs;
}

void DateCrates(const InstallRequest& request, InstallSetup& setup) {
  if (request.install != Words{"cargo", "fetch"}) return;
  setup.dated = true;
  if (!HasUnlockedDependencies(request.tree)) return;
  const absl::TimeZone utc = absl::UTCTimeZone();
  if (const std::string& date = request.run.as_of(); !date.empty()) {
    absl::Time time;
    setup.before.push_back({"sh", "-c", kLockAsOf, "sh",
                            absl::ParseTime(absl::RFC3339_full, date, &time, nullptr)
                                ? absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", time, utc)
                                : date + "T23:59:59Z"});
  } else if (request.run.revision().has_committed_at()) {
    // By the month, so that commits share an install.
    const absl::CivilMonth month = absl::ToCivilMonth(
        absl::FromUnixSeconds(request.run.revision().committed_at().seconds()), utc);
    setup.after.push_back({"sh", "-c", kFetchDatedCrates, "sh",
                           absl::StrCat(absl::FormatCivilTime(month + 1), "-01T00:00:00Z")});
  }
}

const RegisterEcosystem kRust({
    .kinds = {"Cargo"},
    .test_programs = "^cargo$",
    .detect = DetectCargo,
    .install_needs = NeedsOfCargo,
    .set_up = DateCrates,
    .toolchains = RustToolchains,
    .detection_order = 40,
    .listing_order = 40,
    .extensions = {".rs"},
    .import_keywords = {"use"},
    .entry_modules = {"mod"},
    .dependency_paths = {"/.cargo/"},
    .manifests = {"Cargo.toml"},
    .test_definition = R"(#\[(\w+::)*test\b)",
});

}  // namespace
}  // namespace fixrunner::orchestrator
