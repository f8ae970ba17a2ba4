#include "orchestrator/runs/engine_view.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "orchestrator/engines/env_files.h"
#include "orchestrator/runs/agent_installer.h"
#include "orchestrator/runs/visible_source.h"
#include "orchestrator/trees/tree_paths.h"
#include "orchestrator/verdict/judge.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

// Lists what stays, so that a new field is hidden until it is added here.
v1::RunRequest VisiblePartOf(const Task& task) {
  const v1::RunRequest& request = task.request();
  v1::RunRequest visible;
  visible.set_instruction(request.instruction());
  *visible.mutable_commands() = VisibleCommands(task);
  *visible.mutable_timeouts() = request.timeouts();
  visible.set_run_build_after_tests_pass(request.run_build_after_tests_pass());
  visible.set_directory(request.directory());
  visible.set_engine(request.engine());
  visible.set_model(request.model());
  *visible.mutable_agent() = request.agent();
  *visible.mutable_edits() = request.edits();
  if (request.has_patch()) visible.set_patch(request.patch());
  return visible;
}

// Tests name what they write anew each time, so a whole folder counts as theirs if the source
// lacks it. This gives the highest such folder above the path, or else the path.
std::string OutermostNew(const Tree& source, const std::string& path) {
  for (size_t slash = path.find('/'); slash != path.npos; slash = path.find('/', slash + 1)) {
    if (!HasFolder(source, path.substr(0, slash))) return path.substr(0, slash);
  }
  return path;
}

// Without `is_protected`.
EngineContext ContextOn(const Tree& source, const std::set<std::string>& touched,
                        const std::shared_ptr<VisibleSource>& visible, const Steps& steps,
                        Journal& journal) {
  std::set<std::string> generated;
  for (const std::string& path : touched) generated.insert(OutermostNew(source, path));
  return {.request = VisiblePartOf(steps.task()),
          .source = source,
          .reference_summary = steps.task().reference_summary(),
          .fork = std::bind_front(&VisibleSource::Fork, visible),
          .run_tests = std::bind_front(&VisibleSource::Test, visible),
          .install_agent = steps.task().named_agent()
                               ? std::bind_front(InstallAgent, std::ref(steps))
                               : AgentInstaller(),
          .withholds_grants = steps.task().withhold_grants(),
          .is_generated =
              [&source, generated](const std::string& path) {
                return generated.contains(OutermostNew(source, path));
              },
          .record = std::bind_front(&Journal::Record, &journal),
          .stop = steps.stop(),
          .candidate = std::max(1, journal.candidate())};
}

}  // namespace

EngineContext ContextForEngine(const Baseline& baseline, Steps& steps, Journal& journal) {
  EngineContext context =
      ContextOn(baseline.hidden.plain_source(), baseline.tests.touched,
                std::make_shared<VisibleSource>(baseline, steps), steps, journal);
  context.is_protected = std::bind_front(&Protection::Covers, &baseline.visible_protection);
  return context;
}

EngineContext ContextForEngine(const Baseline& baseline, Side& tested, const Protection& protection,
                               Journal& journal) {
  std::set<std::string> touched = baseline.tests.touched;
  touched.insert(tested.outcome()->touched.begin(), tested.outcome()->touched.end());
  const auto visible = std::make_shared<VisibleSource>(
      InstalledTree{tested.tree(), tested.prepared(), tested.steps()}, protection, tested.report());
  EngineContext context = ContextOn(tested.tree(), touched, visible, tested.steps(), journal);
  context.is_protected = std::bind_front(&Protection::Covers, &protection);
  return context;
}

Feedback FeedbackOf(const Baseline& baseline, const Conclusion& conclusion, int attempt_number,
                    const TestReport& tests, const v1::CommandResult& command) {
  if (!baseline.hidden.empty()) return {.attempt_number = attempt_number, .is_hidden = true};
  const v1::Evidence evidence = conclusion.evidence.value_or(v1::Evidence());
  std::map<absl::string_view, const v1::TestResult*> results;
  for (const v1::TestResult& test : tests.tests) results.emplace(test.id(), &test);

  Feedback feedback{.attempt_number = attempt_number, .verdict = conclusion.message};
  const auto add = [&](const auto& ids, absl::string_view note) {
    for (const std::string& id : ids) {
      const auto found = results.find(id);
      v1::TestResult& failure = feedback.failures.emplace_back(
          found == results.end() ? v1::TestResult() : *found->second);
      failure.set_id(id);
      failure.set_message(absl::StrCat(note, failure.message()));
    }
  };
  add(evidence.broken(), "It passed before your change.\n");
  add(evidence.still_failing(), "");
  add(evidence.missing(), "It must pass, but was skipped or did not run.\n");

  // The message of these two names the same tests, and offers users a way to accept less.
  if (!feedback.failures.empty() && conclusion.verdict == v1::VERDICT_NOT_FIXED) {
    feedback.verdict = "Tests that must pass do not.";
  } else if (!feedback.failures.empty() && conclusion.verdict == v1::VERDICT_REGRESSED) {
    feedback.verdict = "It breaks tests that passed before.";
  }
  if (!Succeeded(command.exit())) {
    feedback.output = absl::StrCat(command.stdout(), command.stderr(), "[The command ",
                                   DescribeExit(command.exit()), ".]");
  }
  const Secrets secrets = SecretsOfEnvFiles(baseline.hidden.plain_source());
  feedback.verdict = secrets.Mask(feedback.verdict);
  feedback.output = secrets.Mask(feedback.output);
  for (v1::TestResult& failure : feedback.failures) {
    failure.set_id(secrets.Mask(failure.id()));
    failure.set_message(secrets.Mask(failure.message()));
  }
  return feedback;
}

}  // namespace fixrunner::orchestrator
