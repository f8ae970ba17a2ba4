#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "orchestrator/intake/intake.h"

namespace fixrunner::orchestrator {

inline bool HasChange(const v1::RunRequest& request) {
  return request.has_patch() || !request.edits().empty();
}

// A run on its way in.
struct Intake::Draft {
  explicit Draft(v1::RunRequest with_defaults) {
    request() = std::move(with_defaults);
    if (request().check().has_given_base()) {
      request().mutable_check()->mutable_given_base()->clear_files();
    }
    v1::RunRequest& given = *job.task.mutable_given() = request();
    given.clear_source();
    given.clear_patch();
    given.clear_edits();
  }
  v1::RunRequest& request() { return *job.task.mutable_request(); }

  Job job;
  // Of a check, once its sides are settled, the base.
  Tree tree;
  // Only of a check, and unset if its patch does not apply.
  std::optional<Tree> head;
  std::optional<LoadedFixture> fixture;
  std::vector<std::string> from_project_file;
};

}  // namespace fixrunner::orchestrator
