#pragma once

#include <functional>

#include "absl/status/status.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

inline constexpr absl::string_view kGitIndex = ".git/index";

// Makes the files of a `.git` whose one commit holds `tree`, with the revision's tag and time, and
// gives them to `write` in pieces of bounded size. Env files are committed empty and marked as
// unchanged, so that their content is in no object. With `earlier`, the files turn the repository
// that was made for that tree into this one, and leave its settings and hooks alone.
//
// It runs no git, which a runner may lack, makes no file for each object, and compresses only if it
// must be `small`: those are what makes git, or libgit2, take seconds over a large source.
absl::Status WriteGitRepository(const Tree& tree, const v1::Revision& revision, const Tree* earlier,
                                const std::function<absl::Status(const Change&)>& write,
                                bool small = false);

}  // namespace fixrunner::orchestrator
