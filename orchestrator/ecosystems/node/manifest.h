#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// What a package.json says about testing.
struct JsManifest {
  std::vector<std::string> dependencies;
  std::vector<std::string> dev_dependencies;
  // The commands of the scripts with "test" in their names, and of the scripts that those run.
  std::vector<std::string> test_scripts;
  // The sections that configure runners and Babel, as JSON.
  std::string runner_settings;
};

// Empty where the text is not what npm would take.
JsManifest ParseManifest(absl::string_view text);

}  // namespace fixrunner::orchestrator
