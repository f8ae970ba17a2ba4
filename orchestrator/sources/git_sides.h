#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "api/sides/base_choice.h"
#include "orchestrator/sources/git_source.h"

namespace fixrunner::orchestrator {

struct CommitPair {
  NamedCommit base;
  NamedCommit head;
};

// The commits that a check of `ref` compares. `wanted` is as for ChooseBase. History is fetched,
// without its files, into `downloads`, as BareRepository does it.
// It fails as FetchGit does. INVALID_ARGUMENT: there is no base, with the remedy.
absl::StatusOr<CommitPair> FindSides(const std::string& url, const std::string& ref,
                                     const std::string& wanted,
                                     const std::filesystem::path& downloads,
                                     const GitOptions& options, absl::Time deadline);

}  // namespace fixrunner::orchestrator
