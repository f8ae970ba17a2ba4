#pragma once

#include <string>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// The text of a file in hooks/, which the build embeds. Throws std::out_of_range if there is none.
absl::string_view HookText(absl::string_view name);

// Puts that file at `hooks/<name>` in the scratch area, and gives its absolute path.
inline std::string AddHook(Probe& probe, const std::string& name) {
  probe.files.insert_or_assign("hooks/" + name,
                               File(HookText(name), v1::FILE_KIND_EXECUTABLE, nullptr));
  return probe.scratch_path + "/hooks/" + name;
}

}  // namespace fixrunner::orchestrator
