#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "api/suites/suite.h"
#include "cli/harbor/cache/image_cache.h"
#include "cli/view/status_line.h"

namespace fixrunner::cli {

// The image of a Harbor task that has a Dockerfile.
struct ImageOrder {
  std::string task_id;
  // Its `docker_image`, which is used if it can be had. May be empty.
  std::string prebuilt;
  std::filesystem::path context;
  std::string dockerfile;
  absl::Duration timeout;
};

// Gives each order's task its image or, if that does not build, its fault. With `afresh`, an image
// that is in the cache is built again. INVALID_ARGUMENT names a tool that is missing.
absl::Status ProvideImages(const std::vector<ImageOrder>& orders, bool afresh, ImageCache& cache,
                           Suite& suite, StatusLine& status);

}  // namespace fixrunner::cli
