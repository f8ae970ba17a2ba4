#include "orchestrator/runs/visible_source.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "orchestrator/ecosystems/narrowing.h"
#include "orchestrator/engines/env_files.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

std::string OutputOf(const v1::CommandResult& command) {
  return absl::StrCat(command.stdout(), command.stderr(), "[The command ",
                      DescribeExit(command.exit()), ".]");
}

Feedback ResultForEngine(const TestOutcome& outcome) {
  const TestReport& report = outcome.run.report;
  Feedback result;
  int passed = 0;
  for (const v1::TestResult& test : report.tests) {
    if (test.status() == v1::TestResult::STATUS_FAILED) result.failures.push_back(test);
    if (test.status() == v1::TestResult::STATUS_PASSED) ++passed;
  }
  const int64_t skipped = std::ssize(report.tests) - passed - std::ssize(result.failures);
  result.verdict = report.tests.empty()
                       ? absl::StrCat("The test command ", DescribeExit(outcome.run.exit),
                                      ", and gave no results for single tests.")
                       : absl::StrCat(result.failures.size(), " failed, ", passed, " passed",
                                      skipped == 0 ? "" : absl::StrCat(", ", skipped, " skipped"),
                                      report.complete ? "." : ", and the run was cut short.");
  const bool others_failed =
      report.unselected_failures > 0 && result.failures.empty() && report.complete;
  if (!Succeeded(outcome.run.exit) && !others_failed) result.output = OutputOf(outcome.command);
  return result;
}

}  // namespace

v1::Commands VisibleCommands(const Task& task) {
  v1::Commands commands = task.request().commands();
  if (!task.visible_test().words().empty()) *commands.mutable_test() = task.visible_test();
  return commands;
}

VisibleSource::VisibleSource(const Baseline& baseline, Steps& steps)
    : source_{baseline.hidden.plain_source(),
              baseline.hidden.empty() ? baseline.prepared : PreparedTree(), steps},
      protection_(baseline.visible_protection),
      known_(baseline.hidden.empty() ? &baseline.tests.run.report : nullptr) {}

// The install may have seen hidden tests, so with those the source is installed again without them.
absl::Status VisibleSource::InstallOnce() {
  if (source_.prepared.installation != nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(Installation plain, source_.steps.Install(source_.tree)->Take());
  if (plain.failed()) {
    return absl::FailedPreconditionError("Without the hidden tests the " + plain.DescribeFailure());
  }
  source_.prepared.installation = std::make_shared<Installation>(std::move(plain));
  return absl::OkStatus();
}

absl::StatusOr<Workspace> VisibleSource::Fork() {
  RETURN_IF_ERROR(InstallOnce());
  return source_.steps.Fork(source_.prepared, source_.steps.stop());
}

TestSelection VisibleSource::TestsNamed(const std::string& name, const FolderView& view) const {
  // The request's own choice may name hidden tests.
  if (name.empty()) return known_ == nullptr ? TestSelection() : source_.steps.RequestedTests();
  google::protobuf::RepeatedPtrField<std::string> names;
  names.Add(view.NameOfTests(name, source_.steps.task().request().directory()));
  TestSelection selection = SelectionOf(view.source(), names);
  if (selection.ids.empty() || known_ == nullptr) return selection;
  TestSelection holding_it;
  for (const v1::TestResult& test : known_->tests) {
    if (IsPartOf(test.id(), names[0])) return selection;
    if (absl::StrContains(test.id(), name)) holding_it.ids.push_back(test.id());
  }
  // The name may also be that of a test which the engine has written since.
  std::ranges::copy(holding_it.ids, std::back_inserter(selection.ids));
  return selection;
}

absl::StatusOr<Feedback> VisibleSource::Test(const Change& change, const std::string& name,
                                             int seconds) {
  RETURN_IF_ERROR(InstallOnce());
  Steps& steps = source_.steps;
  // An install has a network, so it sees no more of the change than it would for the verdict.
  ASSIGN_OR_RETURN(PreparedTree prepared, source_.With(protection_.Sift(change).kept));
  if (prepared.installation->failed()) {
    const Secrets secrets = SecretsOfEnvFiles(source_.tree);
    return Feedback{.verdict = "With your change the install fails.",
                    .output = secrets.Mask(OutputOf(*prepared.installation->command))};
  }
  for (const auto& [path, file] : RemovalOfEnvFiles(source_.tree)) prepared.files[path] = file;
  for (const auto& [path, file] : change) prepared.files.insert_or_assign(path, file);
  ASSIGN_OR_RETURN(Workspace workspace, steps.Fork(prepared, steps.stop()));

  const Tree tree = WithChange(source_.tree, change);
  const v1::Commands commands = VisibleCommands(steps.task());
  const Project project{tree, commands, steps.project().junit};
  const FolderView view(project, steps.view().folder());
  const Command command{.argv = commands.test(),
                        .timeout_seconds = seconds,
                        .directory = steps.task().request().directory()};
  constexpr size_t kLogBytes = size_t{1} << 20;
  CommandLog log(kLogBytes);
  ASSIGN_OR_RETURN(
      const TestOutcome outcome,
      ExecuteTests(workspace, view, command, TestsNamed(name, view), std::nullopt, log));
  const TestReport& report = outcome.run.report;
  const bool ran_to_end = report.complete || outcome.run.says_no_tests;
  if (!name.empty() && report.tests.empty() && outcome.source && ran_to_end) {
    return Invalid("no test answers to ", Quoted(name),
                   "; give a test's file, or its whole id as a failure shows it");
  }
  return ResultForEngine(outcome);
}

}  // namespace fixrunner::orchestrator
