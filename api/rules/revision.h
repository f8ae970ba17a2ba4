#pragma once

#include <optional>

#include "common/git_revision.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner {

// For a RunRequest or an EvalTask. A revision that it already has stands.
template <typename Request>
void SetDefaultRevision(const std::optional<GitRevision>& found, Request& request) {
  if (!found || request.has_revision()) return;
  v1::Revision& revision = *request.mutable_revision();
  revision.set_tag(found->tag);
  revision.set_distance(found->distance);
  revision.mutable_committed_at()->set_seconds(found->commit_seconds);
}

}  // namespace fixrunner
