#pragma once

#include <string>

#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "fixrunner/v1/workspace.pb.h"

// From what git stores to what a checkout has.

namespace fixrunner {

inline v1::FileKind KindOfGitMode(absl::string_view mode) {
  if (mode == "120000") return v1::FILE_KIND_SYMLINK;
  return mode == "100755" ? v1::FILE_KIND_EXECUTABLE : v1::FILE_KIND_REGULAR;
}

// What is binary, or has a CR already, stays as it is.
inline std::string WithCrlf(absl::string_view content) {
  const bool is_plain = content.find_first_of(absl::string_view("\r\0", 2)) == content.npos;
  return is_plain ? absl::StrReplaceAll(content, {{"\n", "\r\n"}}) : std::string(content);
}

}  // namespace fixrunner
