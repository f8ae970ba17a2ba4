#include "executor/machine/caches.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "executor/machine/host_files.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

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

class Lender {
 public:
  Lender(const CommandSite& site, bool lend, CommandPlan& plan)
      : site_(site), lend_(lend), plan_(plan) {}

  // A cache that the install may write to. Of the machine's, it sees only the subfolder `part`.
  fs::path Writable(const std::string& name, const fs::path& cache, const std::string& part = "") {
    if (!site_.sandboxed) return lend_ ? cache : site_.home / ".cache" / name;
    const fs::path own = site_.throwaway / name;
    if (lend_ && site_.overlays && IsFolder(cache / part)) {
      plan_.mounts.push_back({Mount::Kind::kThrowawayOverlay, part.empty() ? own : own / part,
                              RealPath(cache / part)});
    }
    return own;
  }

  // Where the install can read the machine's cache. Empty if it cannot.
  fs::path ReadOnly(const std::string& name, const fs::path& cache) {
    if (!lend_ || !IsFolder(cache)) return {};
    if (!site_.sandboxed) return cache;
    plan_.mounts.push_back({Mount::Kind::kReadOnly, site_.throwaway / name, RealPath(cache)});
    return site_.throwaway / name;
  }

 private:
  const CommandSite& site_;
  bool lend_;
  CommandPlan& plan_;
};

std::string GoProxyUrl(const fs::path& folder) {
  return "file://" + absl::StrReplaceAll(
                         folder.native(),
                         {{"%", "%25"}, {",", "%2C"}, {"|", "%7C"}, {"#", "%23"}, {"?", "%3F"}});
}

}  // namespace

void PlanCaches(const Registries& registries, const CommandSite& site, bool lend,
                CommandPlan& plan) {
  Lender lender(site, lend, plan);
  // npm's logs lie beside its cache, and may hold anything.
  plan.environment["npm_config_cache"] = lender.Writable("npm", registries.npm_cache, "_cacache");
  plan.environment["PIP_CACHE_DIR"] = lender.Writable("pip", registries.pip_cache);

  // Go's download cache has the layout of a module proxy.
  if (!registries.go_proxy.empty()) {
    if (const fs::path modules = lender.ReadOnly("go", registries.go_cache); !modules.empty()) {
      plan.environment["GOPROXY"] = absl::StrCat(GoProxyUrl(modules), ",", registries.go_proxy);
    }
  }

  const std::string program = site.argv.empty() ? "" : site.argv[0];
  if (program == "yarn") {
    // npm warns of this name. Yarn 2 and later pass over it, and rightly: they run from their
    // cache.
    plan.environment["npm_config_cache_folder"] = lender.Writable("yarn", registries.yarn_cache);
  } else if (program == "pnpm") {
    // This holds what registries said of packages. The packages stay in its store, in HOME.
    plan.environment["npm_config_cache_dir"] = lender.Writable("pnpm", registries.pnpm_cache);
  } else if (program == "cargo") {
    if (const fs::path crates = lender.ReadOnly("cargo", registries.cargo_cache); !crates.empty()) {
      plan.argv.insert(plan.argv.begin(), {"/bin/sh", "-c", kCopyLockedCrates, "sh", crates});
    }
  }
}

}  // namespace fixrunner::executor
