#include "orchestrator/runs/feedback.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "orchestrator/verdict/judge.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {

Feedback FeedbackOf(const Conclusion& conclusion, const LastOutput& last_output) {
  const v1::Evidence evidence = conclusion.evidence.value_or(v1::Evidence());
  std::map<absl::string_view, const v1::TestResult*> results;
  for (const v1::TestResult& test : last_output.tests) results.emplace(test.id(), &test);

  Feedback feedback{.verdict = conclusion.message};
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
  const v1::CommandResult& command = last_output.command;
  if (!Succeeded(command.exit())) {
    feedback.output = absl::StrCat(command.stdout(), command.stderr(), "[The command ",
                                   DescribeExit(command.exit()), ".]");
  }
  return feedback;
}

}  // namespace fixrunner::orchestrator
