#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// These take a Dockerfile with Unix's line ends.

namespace fixrunner::cli {

// Whether its last stage sets one.
bool HasEntrypoint(absl::string_view dockerfile);

// The same build, with two changes. Each stage declares the `arguments`, so that its steps get
// their values and the image does not. A RUN with here-documents is one line, which builders older
// than that syntax can read.
std::string ForBuilder(absl::string_view dockerfile, const std::vector<std::string>& arguments);

// A value for ENV or COPY, which then means only itself. It must be one line.
std::string DockerQuoted(absl::string_view value);

}  // namespace fixrunner::cli
