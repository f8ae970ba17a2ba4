#pragma once

#include <optional>
#include <string>

#include "fixrunner/v1/run.pb.h"

namespace fixrunner::orchestrator {

// All that is needed to carry out an accepted run, also after a restart.
struct Job {
  std::string run_id;
  // With every default filled in. For the reference engine, `patch` is the fixture's fix.
  v1::RunRequest request;
  // Empty if there is a `source_problem`.
  std::string tree_id;
  // The code and the commands are a built-in fixture's own.
  bool trusted = false;
  bool install_detected = false;
  bool build_detected = false;
  // What the reference fix is.
  std::string patch_summary;
  // Why there is no source, for a client that wants that recorded as a run.
  std::string source_problem;
  // What the source lacks, such as submodules.
  std::string source_warning;
  // These three are stored with the run, so a claimed job lacks them.
  std::string upload_name;
  std::optional<v1::EvalPlace> evaluation;
  // What the runner's sandboxes have in common, if it has any.
  v1::Sandbox sandbox;
};

}  // namespace fixrunner::orchestrator
