#include "executor/machine/host_files.h"
#include "executor/machine/registries.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

// Where the install finds the cache.
fs::path PlanWritable(const DownloadCache& cache, const CommandSite& site, bool lend,
                      CommandPlan& plan) {
  if (!site.sandboxed) return lend ? cache.folder : site.home / ".cache" / cache.name;
  const fs::path own = site.throwaway / cache.name;
  if (lend && site.overlays && IsFolder(cache.folder / cache.part)) {
    plan.mounts.push_back({Mount::Kind::kThrowawayOverlay,
                           cache.part.empty() ? own : own / cache.part,
                           RealPath(cache.folder / cache.part)});
  }
  return own;
}

fs::path PlanReadOnly(const DownloadCache& cache, const CommandSite& site, CommandPlan& plan) {
  if (!site.sandboxed) return cache.folder;
  plan.mounts.push_back(
      {Mount::Kind::kReadOnly, site.throwaway / cache.name, RealPath(cache.folder)});
  return site.throwaway / cache.name;
}

}  // namespace

void PlanCaches(const Registries& registries, const CommandSite& site, bool lend,
                CommandPlan& plan) {
  for (const DownloadCache& cache : registries.caches) {
    if (!cache.program.empty() && (site.argv.empty() || site.argv[0] != cache.program)) continue;
    if (!cache.use_read_only) {
      plan.environment[cache.variable] = PlanWritable(cache, site, lend, plan);
    } else if (lend && IsFolder(cache.folder)) {
      cache.use_read_only(PlanReadOnly(cache, site, plan), plan);
    }
  }
}

}  // namespace fixrunner::executor
