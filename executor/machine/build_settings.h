#pragma once

#include <string>

#include "common/settings.h"

namespace fixrunner::executor {

// The machine's registry and proxy settings, less credentials, for the steps of an image's build.
// It is a JSON object of three: `variables`, and by their paths in a step, the text of its `files`
// and the source of its `mounts`.
std::string BuildSettingsJson(const KeyValues& environment);

}  // namespace fixrunner::executor
