#pragma once

#include <filesystem>

#include "absl/strings/match.h"

namespace fixrunner {

// What to upload. At most one is set.
struct LocalSource {
  std::filesystem::path folder;
  std::filesystem::path zip;
};

// With a scheme, or in the form user@host:path.
inline bool IsGitUrl(absl::string_view text) {
  const absl::string_view host = text.substr(0, text.find(':'));
  return absl::StrContains(text, "://") ||
         (host != text && absl::StrContains(host, '@') && !absl::StrContains(host, '/'));
}

}  // namespace fixrunner
