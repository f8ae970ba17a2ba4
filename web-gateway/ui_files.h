#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "web-gateway/http.h"

namespace fixrunner::gateway {

// The built web UI, held in memory and compressed once. No request ever names a path on disk.
class UiFiles {
 public:
  static absl::StatusOr<UiFiles> Load(const std::filesystem::path& folder);

  // `name` is relative to the folder, in lower case. NOT_FOUND: there is no such file.
  absl::StatusOr<Reply> Serve(const std::string& name, const Request& request) const;

 private:
  struct File {
    std::string plain;
    std::string gzipped;
  };
  std::map<std::string, File> files_;
};

}  // namespace fixrunner::gateway
