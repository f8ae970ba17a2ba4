#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/files.h"
#include "common/settings.h"

namespace fixrunner::cli {

// Builds Dockerfiles with buildah, whose own storage keeps the base images.
class Builder {
 public:
  // Why nothing can be built on this machine, as what to install. Empty if it can.
  static std::string MissingTool();
  // Keeps its own files in a folder under `parent`.
  static absl::StatusOr<Builder> Open(const std::filesystem::path& parent);

  // Whether the image is at its path or in its registry. Only its manifest is fetched.
  bool CanHave(const std::string& image) const;

  // Writes an OCI layout, and all that the build prints to `log`. Ends if this process does.
  // ABORTED has a clause that says why the build failed.
  absl::Status Build(const std::string& dockerfile, const std::filesystem::path& context,
                     absl::Duration timeout, const std::filesystem::path& layout,
                     const std::filesystem::path& log) const;

 private:
  explicit Builder(TempFolder scratch) : scratch_(std::move(scratch)) {}

  absl::Status LendMachineSettings();
  absl::Status ResolveNamesAsDockerDoes();

  TempFolder scratch_;
  // Of buildah itself. A build's steps get none of it.
  KeyValues environment_ = CurrentEnvironment();
  std::vector<std::string> flags_;
  // The names of the variables that the steps get.
  std::vector<std::string> arguments_;
};

}  // namespace fixrunner::cli
