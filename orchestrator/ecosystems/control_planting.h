#pragma once

#include <string>
#include <vector>

#include "orchestrator/ecosystems/folder_view.h"

namespace fixrunner::orchestrator {

// The same control tests, for each of two trees.
struct PlantedControls {
  // Empty if none could be planted.
  std::vector<std::string> names;
  Change for_baseline;
  Change for_candidate;
};

// Plants tests that must fail, under new random names, in the files of `targets`. `change` is what
// makes the candidate of the project's tree.
PlantedControls PlantControls(const Project& project, const Change& change,
                              const std::vector<const v1::TestResult*>& targets);

// The same, for a project in a folder. All paths, in and out, start at the source's root.
PlantedControls PlantControls(const FolderView& view, const Change& change,
                              const std::vector<const v1::TestResult*>& targets);

}  // namespace fixrunner::orchestrator
