#include "orchestrator/runs/row_grading.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "common/status.h"
#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/patches/apply.h"
#include "orchestrator/patches/format_diff.h"
#include "orchestrator/store/swebench_logs.h"
#include "orchestrator/swebench/grading.h"
#include "orchestrator/swebench/set_up.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

// The harness's tries, in its order. Our own reader of diffs takes some patches that they refuse,
// and refuses some that they take.
constexpr absl::string_view kApplyAsHarness = R"sh(
export GIT_CEILING_DIRECTORIES="${PWD%/*}"
git apply "$1" && exit
command -v git && command -v patch || exit 127
git update-index -q --refresh
for try in 'git apply --3way' 'git apply --reject' 'patch --batch --forward --fuzz=5 -p1 -i'; do
  git checkout -- .
  git clean -fd
  $try "$1" && exit
done
git apply --check --reverse "$1" || exit 1
)sh";

class RowGrader {
 public:
  RowGrader(const Baseline& baseline, const TriedChange* tried, Steps& steps)
      : baseline_(baseline), hidden_(baseline.hidden), tried_(tried), steps_(steps) {}

  absl::StatusOr<v1::SwebenchGrade> Grade(v1::SwebenchLog& log) {
    const v1::RunRequest& request = steps_.task().request();
    if (request.engine() == v1::ENGINE_NONE)
      return GradeOf(v1::SwebenchGrade::OUTCOME_NO_PREDICTION);
    std::optional<Change> change = tried_ ? tried_->offered : Change();
    log.set_patch(request.has_patch() ? request.patch()
                                      : FormatDiff(hidden_.plain_source(), *change));
    if (log.patch().empty()) return GradeOf(v1::SwebenchGrade::OUTCOME_EMPTY_PATCH);
    if (request.has_patch()) {
      ASSIGN_OR_RETURN(change, Apply(request.patch()));
    }
    if (!change)
      return GradeOf(v1::SwebenchGrade::OUTCOME_ERROR,
                     "Neither `git apply` nor `patch` takes the patch.");
    for (const auto& [path, file] : ChangeBetween(hidden_.plain_source(), hidden_.tree())) {
      change->erase(path);
    }

    const bool was_tested = tried_ && tried_->tests && tried_->tested == *change;
    ASSIGN_OR_RETURN(const TestOutcome tests, was_tested ? *tried_->tests : Test(*change));
    const v1::SwebenchRow& row = steps_.task().swebench();
    const v1::Exit& exit = tests.command.exit();
    log.set_test_output(MarkedTestOutput(*tests.whole_output, exit));
    v1::SwebenchGrade grade =
        exit.outcome() == v1::OUTCOME_TIMED_OUT
            ? GradeOf(v1::SwebenchGrade::OUTCOME_ERROR,
                      absl::StrCat("The test command ", DescribeExit(exit), "."))
            : GradeLog(row, tests.run.report.tests, log);
    if (was_tested) return grade;
    return GradeOf(grade.outcome(), grade.reason() + " The whole patch had a test run of its own.");
  }

 private:
  // To the source without its hidden tests. No value: it does not apply.
  absl::StatusOr<std::optional<Change>> Apply(const std::string& patch) {
    constexpr int kToolIsMissing = 127;
    constexpr int kSeconds = 120;
    const Tree& source = hidden_.plain_source();
    PreparedTree plain = baseline_.prepared;
    plain.files = ChangeBetween(hidden_.tree(), source);
    ASSIGN_OR_RETURN(Workspace workspace, steps_.Fork(plain, steps_.stop()));
    RETURN_IF_ERROR(workspace.Upload(v1::AREA_SCRATCH, {{"patch.diff", File(patch)}}));
    const std::string path = workspace.info().scratch_path() + "/patch.diff";
    ASSIGN_OR_RETURN(const v1::Exit exit,
                     workspace.Execute({.argv = ArgvOf({"sh", "-c", kApplyAsHarness, "sh", path}),
                                        .timeout_seconds = kSeconds}));
    if (exit.has_code() && exit.code() == 0) return ReadChange(workspace);
    if (exit.has_code() && exit.code() != kToolIsMissing) return std::nullopt;
    ASSIGN_OR_RETURN(AppliedPatch applied, ApplyDiff(source, patch));
    return std::move(applied.change);
  }

  absl::StatusOr<std::optional<Change>> ReadChange(Workspace& workspace) const {
    int64_t room = int64_t{256} << 20;
    Change change;
    ASSIGN_OR_RETURN(const auto touched, workspace.ListTouched());
    for (const std::string& path : touched) {
      ASSIGN_OR_RETURN(const Tree read, workspace.Read(v1::AREA_REPO, path, room));
      const File* before = FindFile(hidden_.plain_source(), path);
      const File* after = FindFile(read, path);
      if (after != nullptr && (before == nullptr || *before != *after)) {
        change.emplace(path, *after);
        room = std::max<int64_t>(1, room - std::ssize(after->content()));
      } else if (after == nullptr && before != nullptr) {
        change.emplace(path, std::nullopt);
      }
    }
    return change;
  }

  absl::StatusOr<TestOutcome> Test(const Change& change) {
    PreparedTree prepared = baseline_.prepared;
    prepared.files = change;
    const v1::Argv& install = steps_.project().commands.install();
    Tree patched = WithChange(hidden_.tree(), change);
    if (!install.words().empty() && !LeavesRowInstallAlone(steps_.task(), change) &&
        MustRepeatInstall(hidden_.tree(), patched, install, steps_.task().request().directory())) {
      ASSIGN_OR_RETURN(Installation installation, steps_.Install(std::move(patched))->Take());
      // SWE-bench's scripts go on to the tests after an install that fails.
      if (!installation.failed()) {
        prepared.installation = std::make_shared<Installation>(std::move(installation));
        prepared.files.clear();
      }
    }
    return steps_.Test(std::move(prepared), /*may_keep=*/false)->Take();
  }

  const Baseline& baseline_;
  const HiddenTests& hidden_;
  const TriedChange* const tried_;
  Steps& steps_;
};

}  // namespace

absl::Status GradeRow(const Baseline& baseline, const Conclusion& conclusion, Steps& steps,
                      RunStore& store, const std::string& run_id) {
  v1::SwebenchLog log;
  absl::StatusOr<v1::SwebenchGrade> grade =
      RowGrader(baseline, conclusion.tried.get(), steps).Grade(log);
  // A patch whose files no workspace takes must not cost the run its verdict.
  const absl::Status& fault = grade.status();
  if (absl::IsInvalidArgument(fault) || absl::IsFailedPrecondition(fault) ||
      absl::IsOutOfRange(fault)) {
    grade = GradeOf(v1::SwebenchGrade::OUTCOME_ERROR,
                    absl::StrCat("The whole patch cannot be tested: ", fault.message()));
  }
  RETURN_IF_ERROR(grade.status());
  return PutSwebenchGrade(store, run_id, *grade, log);
}

}  // namespace fixrunner::orchestrator
