#include "orchestrator/runs/scratch_files.h"

#include <algorithm>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/text.h"
#include "orchestrator/engines/loose_files.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

// Each costs a run of the tests.
constexpr size_t kMostTriedAlone = 6;
constexpr size_t kMostNamedAsScratch = 50;

// How well a change does. Ids may differ from run to run, so tests are only counted.
struct Showing {
  explicit Showing(const TestRun& run)
      : passed(Count(run, v1::TestResult::STATUS_PASSED)),
        failed(Count(run, v1::TestResult::STATUS_FAILED)),
        succeeds(Succeeded(run.exit)) {}
  Showing() = default;

  static int64_t Count(const TestRun& run, v1::TestResult::Status status) {
    return std::ranges::count(run.report.tests, status, &v1::TestResult::status);
  }

  bool IsAsGoodAs(const Showing& other) const {
    return passed >= other.passed && failed <= other.failed && (succeeds || !other.succeeds) &&
           (builds || !other.builds);
  }

  int64_t passed = 0;
  int64_t failed = 0;
  bool succeeds = false;
  bool builds = false;
};

class ScratchSearch {
 public:
  ScratchSearch(const InstalledTree& source, const TestRun& before, const Change& change)
      : source_(source), before_(before), change_(change) {}

  absl::StatusOr<std::vector<std::string>> Among(std::vector<std::string> loose) {
    ASSIGN_OR_RETURN(const bool needs_none, CanDoWithout(loose));
    if (needs_none) return loose;
    std::vector<std::string> scratch;
    if (loose.size() == 1) return scratch;
    ASSIGN_OR_RETURN(const Showing whole, Whole());
    if (!Mends(whole)) return scratch;
    // Scratch mostly lies near the root.
    std::ranges::stable_sort(loose, {},
                             [](const std::string& path) { return std::ranges::count(path, '/'); });
    std::vector<std::string> needed;
    for (const std::string& path : loose) {
      scratch.push_back(path);
      const bool may_try = scratch.size() + needed.size() <= kMostTriedAlone;
      ASSIGN_OR_RETURN(const bool is_spare, may_try ? CanDoWithout(scratch) : false);
      if (is_spare) continue;
      scratch.pop_back();
      needed.push_back(path);
    }
    loose = LooseFiles(source_.tree, change_, needed);
    std::erase_if(scratch, [&](const auto& path) { return std::ranges::count(loose, path) == 0; });
    return scratch;
  }

 private:
  bool Mends(const Showing& showing) const {
    return showing.passed > before_.passed || (showing.succeeds && !before_.succeeds);
  }

  absl::StatusOr<bool> CanDoWithout(const std::vector<std::string>& paths) {
    if (paths.size() == change_.size()) return false;
    Change rest = change_;
    for (const std::string& path : paths) rest.erase(path);
    ASSIGN_OR_RETURN(const Showing without, Try(rest));
    if (!Mends(without)) return false;
    // The whole change could do no better.
    if (without.succeeds && without.builds && without.failed == 0 &&
        without.passed >= before_.passed + before_.failed) {
      return true;
    }
    ASSIGN_OR_RETURN(const Showing whole, Whole());
    return without.IsAsGoodAs(whole);
  }

  absl::StatusOr<Showing> Whole() {
    if (!whole_) {
      ASSIGN_OR_RETURN(whole_, Try(change_));
    }
    return *whole_;
  }

  absl::StatusOr<Showing> Try(const Change& change) const {
    Steps& steps = source_.steps;
    ASSIGN_OR_RETURN(const PreparedTree prepared, source_.With(change));
    if (prepared.installation->failed()) return Showing();
    ASSIGN_OR_RETURN(const TestOutcome tests, steps.Test(prepared, /*may_keep=*/false)->Take());
    Showing showing(tests.run);
    showing.builds = !steps.HasBuild();
    if (steps.HasBuild() && Mends(showing)) {
      ASSIGN_OR_RETURN(const v1::CommandResult build, steps.Build(prepared)->Take());
      showing.builds = Succeeded(build.exit());
    }
    return showing;
  }

  const InstalledTree& source_;
  const Showing before_;
  const Change& change_;
  std::optional<Showing> whole_;
};

std::string DescribeScratch(std::vector<std::string> paths) {
  const size_t others = paths.size() - std::min(paths.size(), kMostNamedAsScratch);
  paths.resize(paths.size() - others);
  for (std::string& path : paths) path = Quoted(path);
  return absl::StrCat(
      "Left out as scratch, which the fix does not need: ", absl::StrJoin(paths, ", "),
      others == 0 ? "" : absl::StrCat(" and ", others, " more"), ".");
}

}  // namespace

absl::StatusOr<std::vector<std::string>> FindScratch(const InstalledTree& source,
                                                     const TestRun& before,
                                                     const Protection& protection,
                                                     const Change& change, Journal& journal) {
  const v1::RunRequest& request = source.steps.task().request();
  const v1::Engine engine = request.engine();
  std::vector<std::string> loose;
  if (engine == v1::ENGINE_MODEL || engine == v1::ENGINE_AGENT) {
    loose = LooseFiles(source.tree, change);
  }
  // The user has asked for such a file.
  std::erase_if(loose, [&](const std::string& path) {
    return protection.Allows(path) || absl::StrContains(request.instruction(), path);
  });
  if (loose.empty()) return loose;
  RETURN_IF_ERROR(journal.Announce("Trying the change without " + NameSome(loose)));
  ASSIGN_OR_RETURN(std::vector<std::string> scratch,
                   ScratchSearch(source, before, change).Among(std::move(loose)));
  if (!scratch.empty()) RETURN_IF_ERROR(journal.Warn(DescribeScratch(scratch)));
  return scratch;
}

}  // namespace fixrunner::orchestrator
