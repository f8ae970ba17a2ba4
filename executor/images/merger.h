#pragma once

#include <cstdint>
#include <filesystem>
#include <stop_token>

#include "absl/status/statusor.h"

namespace fixrunner::executor {

// Lays a layer that UnpackArchive wrote over the folder `root`, and carries out its whiteouts. Its
// files become hard links, so any number of layers make one of an overlay, and take room only once.
// Gives the footprint of the folders that it made.
absl::StatusOr<int64_t> MergeLayer(const std::filesystem::path& layer,
                                   const std::filesystem::path& root, const std::stop_token& stop);

}  // namespace fixrunner::executor
