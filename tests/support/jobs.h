#pragma once

#include <string>

#include "orchestrator/store/run_store.h"

namespace fixrunner::orchestrator {

inline Job JobWithId(const std::string& id) {
  Job job;
  job.run.set_id(id);
  job.task.set_tree_id("tree of " + id);
  return job;
}

}  // namespace fixrunner::orchestrator
