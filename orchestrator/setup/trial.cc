#include "orchestrator/setup/trial.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "api/rules/run_request.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/runs/setup_failure.h"
#include "orchestrator/verdict/judge.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int kPassesForEachFailure = 19;

// With no result for each test, a command that runs nothing of the source's would pass too.
bool RunsOwnScript(const v1::Run& run, const Tree& source) {
  const auto has = [&](absl::string_view name) {
    return source.contains(PathIn(run.directory(), TidyPath(name)));
  };
  const std::string line = absl::StrJoin(run.commands().test().words(), " ");
  const std::vector<absl::string_view> words = absl::StrSplit(line, ' ');
  return std::ranges::any_of(words, [&](absl::string_view word) {
    return has(word) || (word == "make" && has("Makefile")) ||
           (IsAmong(word, "npm pnpm yarn bun") && has("package.json"));
  });
}

Trial WeighTests(const v1::Run& run, const v1::Attempt& tests, const Tree& source) {
  const v1::CommandResult& command = tests.command();
  const std::string ending = absl::StrCat("The test command ", DescribeExit(command.exit()));
  const v1::TestCounts& counts = tests.tests();
  if (counts.passed() + counts.failed() == 0) {
    const bool succeeded = Succeeded(command.exit());
    const bool works =
        succeeded && run.status() == v1::RUN_STATUS_PASSED && RunsOwnScript(run, source);
    return {.works = works,
            .summary = absl::StrCat(ending, ", and gave no result for any test.",
                                    succeeded ? "" : ExplainFailure(command).Text())};
  }
  const std::optional<SetUpFailure> fault =
      counts.failed() > 0 ? FindEnvironmentFault(command) : std::nullopt;
  const bool works =
      command.exit().outcome() == v1::OUTCOME_EXITED && (counts.passed() > 0 || !fault);
  return {.works = works,
          .is_clean = works && !fault && counts.passed() >= kPassesForEachFailure * counts.failed(),
          .summary =
              absl::StrCat(ending, ": ", counts.passed(), " passed, ", counts.failed(), " failed, ",
                           counts.skipped(), " skipped.", fault ? fault->Text() : "")};
}

}  // namespace

Trial WeighTrial(const v1::Run& run, const Tree& source) {
  if (run.attempts().empty()) return {.summary = run.message()};
  const auto tests = std::ranges::find(run.attempts(), v1::PHASE_INITIAL_TEST, &v1::Attempt::phase);
  const bool is_stopped = tests == run.attempts().end() || run.status() == v1::RUN_STATUS_ERROR ||
                          run.verdict() == v1::VERDICT_BUILD_FAILED;
  Trial trial = is_stopped ? Trial{.summary = run.message()} : WeighTests(run, *tests, source);
  const v1::Attempt& last = *run.attempts().rbegin();
  const v1::CommandResult& shown = (is_stopped ? last : *tests).command();
  trial.output = absl::StrCat(shown.stdout(), shown.stderr());
  return trial;
}

}  // namespace fixrunner::orchestrator
