#pragma once

#include <string>
#include <utility>

#include "absl/strings/string_view.h"

// How file names are written in the headers of a diff.

namespace fixrunner::orchestrator {

inline constexpr absl::string_view kNoFile = "/dev/null";

// In git's C-style quotes, if it needs them.
std::string QuoteName(absl::string_view name);

// The name after `rename from ` and its kin, where a space at the end is part of it.
std::string ReadWholeName(absl::string_view text);

// The name after `--- ` or `+++ `: unquoted, and without a timestamp.
std::string ReadName(absl::string_view text);

// The two names after `diff --git `. Both are empty if they cannot be told apart.
std::pair<std::string, std::string> ReadNamePair(absl::string_view text);

// `a/src/x.c` gives `src/x.c`. A name with no folder stays as it is.
absl::string_view WithoutFirstFolder(absl::string_view name);

}  // namespace fixrunner::orchestrator
