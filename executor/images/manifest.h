#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "absl/status/statusor.h"
#include "executor/images/source.h"

namespace fixrunner::executor {

// INVALID_ARGUMENT: it is no JSON, or nests too deep for an image's.
absl::StatusOr<nlohmann::json> ParseImageJson(const std::string& text);

// Follows a manifest, or an index of them, to the image for this machine.
absl::StatusOr<Manifest> ManifestBehind(nlohmann::json document, ImageSource& source);

// FAILED_PRECONDITION if an index entry's platform, or a configuration, names another machine.
absl::Status CheckPlatform(const nlohmann::json& platform);

}  // namespace fixrunner::executor
