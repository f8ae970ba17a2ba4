#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// A whole file, mapped read-only for as long as a copy of `owner` lives.
struct Mapping {
  absl::string_view bytes;
  std::shared_ptr<const void> owner;
};

// The descriptor may be closed afterwards. The file must not shrink.
absl::StatusOr<Mapping> MapFile(int fd);

}  // namespace fixrunner::orchestrator
