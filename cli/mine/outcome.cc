#include "cli/mine/outcome.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace fixrunner::cli {

void Outcome::Note(const v1::Run& run) {
  runs.push_back(run.id());
  const auto add = [&](const v1::CommandResult& install) {
    const auto& time = install.started_at();
    if (install.has_exit()) installs.insert(absl::StrCat(time.seconds(), "+", time.nanos()));
  };
  for (const v1::Attempt& attempt : run.attempts()) {
    if (attempt.phase() == v1::PHASE_INSTALL) add(attempt.command());
    for (const v1::Check& check : attempt.checks()) {
      if (check.kind() == v1::Check::KIND_REINSTALL) add(check.command());
    }
  }
}

const Reason* Outcome::reason() const {
  const Reason* found = std::ranges::find(kReasons, absl::string_view(state), &Reason::key);
  return found == std::end(kReasons) ? nullptr : found;
}

}  // namespace fixrunner::cli
