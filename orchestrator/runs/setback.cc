#include "orchestrator/runs/setback.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "orchestrator/verdict/judge.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner {

Setback SetbackOf(const Conclusion& conclusion, const Sighting& sighting) {
  const v1::Evidence evidence = conclusion.evidence.value_or(v1::Evidence());
  std::map<absl::string_view, const v1::TestResult*> results;
  for (const v1::TestResult& test : sighting.tests) results.emplace(test.id(), &test);

  Setback setback{.verdict = conclusion.message};
  const auto add = [&](const auto& ids, absl::string_view note) {
    for (const std::string& id : ids) {
      const auto found = results.find(id);
      v1::TestResult& failure =
          setback.failures.emplace_back(found == results.end() ? v1::TestResult() : *found->second);
      failure.set_id(id);
      failure.set_message(absl::StrCat(note, failure.message()));
    }
  };
  add(evidence.broken(), "It passed before your change.\n");
  add(evidence.still_failing(), "");
  add(evidence.missing(), "It must pass, but was skipped or did not run.\n");

  // The message of these two names the same tests, and offers users a way to accept less.
  if (!setback.failures.empty() && conclusion.verdict == v1::VERDICT_NOT_FIXED) {
    setback.verdict = "Tests that must pass do not.";
  } else if (!setback.failures.empty() && conclusion.verdict == v1::VERDICT_REGRESSED) {
    setback.verdict = "It breaks tests that passed before.";
  }
  const v1::CommandResult& command = sighting.command;
  if (!Succeeded(command.exit())) {
    setback.output = absl::StrCat(command.stdout(), command.stderr(), "[The command ",
                                  DescribeExit(command.exit()), ".]");
  }
  return setback;
}

}  // namespace fixrunner
