#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "common/addresses.h"
#include "common/git_revision.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/source_limits.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

struct GitOptions {
  // Set for a network client, who gets https alone, to addresses that the rule allows, with no
  // redirect and none of this machine's git settings or credentials. Unset for the owner.
  std::optional<AddressRule> address_rule;
  SourceLimits limits;
  // The folder for temporary files.
  std::filesystem::path scratch;
  absl::Duration timeout = absl::Minutes(10);
  // Optional, and asked about ten times a second. An error stops the fetch and is returned.
  std::function<absl::Status()> keep_going;
  // That takes a second fetch, of the history.
  bool find_revision = true;
};

struct FetchedCommit {
  Tree tree;
  std::optional<GitRevision> revision;
  // Sentences, on what could not be fetched.
  std::vector<std::string> warnings;
};

// The files of one commit and of its submodules. No message holds the URL's credentials.
// INVALID_ARGUMENT: a malformed URL or ref. PERMISSION_DENIED: a network client may not use the
// URL. NOT_FOUND: the repository or ref could not be fetched, with git's reason. OUT_OF_RANGE: a
// limit is passed. DEADLINE_EXCEEDED: out of time. FAILED_PRECONDITION: git is missing or too old.
absl::StatusOr<FetchedCommit> FetchGit(const v1::GitSource& source, const GitOptions& options);

struct FetchedSides {
  FetchedCommit head;
  Tree base;
  v1::Sides names;
};

// The same, for a check. `base` is as in CheckOptions. Both sides and the history that joins them
// share the time and the limit on a download. INVALID_ARGUMENT: there is no base, with the remedy.
absl::StatusOr<FetchedSides> FetchSides(const v1::GitSource& source, const std::string& base,
                                        const GitOptions& options);

}  // namespace fixrunner::orchestrator
