#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner {

struct Proposal {
  // Against the source tree, whatever was proposed before. Empty: the engine has nothing to offer.
  Change change;
  // What the change is, or why there is none.
  std::string summary;
  // There was a patch, but it is no diff or does not apply.
  bool rejected = false;
  std::vector<std::string> warnings;
};

// Where patches come from. One engine serves one run.
class Engine {
 public:
  virtual ~Engine() = default;
  // `feedback` says what is still wrong. An error is a fault of the engine, never a poor patch.
  virtual absl::StatusOr<Proposal> Propose(const Tree& source, const std::string& feedback) = 0;
};

// The engine that a request names. The request must outlive it. `reference_summary` says what the
// fixture's fix does.
std::unique_ptr<Engine> MakeEngine(const v1::RunRequest& request,
                                   const std::string& reference_summary);

// INVALID_ARGUMENT if the request's patch or edits would write outside the tree.
absl::Status CheckPatchPaths(const v1::RunRequest& request, const Tree& source);

}  // namespace fixrunner
