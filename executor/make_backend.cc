#include "executor/make_backend.h"

#include "executor/local/local_backend.h"

namespace fixrunner {

absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(const Settings& settings) {
  return OpenLocalBackend(settings);
}

}  // namespace fixrunner
