#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "common/git_revision.h"

// The rule that chooses a check's base. docs/check-sides.md states it.

namespace fixrunner {

struct NamedCommit {
  std::string id;
  // As the user would say it, such as `main` or `pr^`. Empty if it has only its id.
  std::string name;
  // The branch that it is the tip of, without its remote. Empty if it was not named by one.
  std::string branch;

  // Such as `main (1a2b3c4)`.
  std::string Label() const;
};

// `name` is anything that git reads as a commit, or a branch that only `origin` has.
// No value: there is none.
absl::StatusOr<std::optional<NamedCommit>> FindCommit(const GitRunner& git,
                                                      const std::string& name);

// `wanted` is the request's base, or empty. `uncommitted`: the source differs from `head`.
// NOT_FOUND: the repository has no such base, though more history may. The message has the remedy.
absl::StatusOr<NamedCommit> ChooseBase(const GitRunner& git, const NamedCommit& head,
                                       const std::string& wanted, bool uncommitted);

}  // namespace fixrunner
