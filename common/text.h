#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace fixrunner {

// With U+FFFD in place of the bytes that are not UTF-8.
std::string ToValidUtf8(absl::string_view bytes);

// The length of the longest prefix that does not end in the middle of a character.
size_t WholeCharacters(absl::string_view bytes);

// The text, or else the whole characters of its first `max_bytes` and an ellipsis.
std::string Shortened(absl::string_view text, size_t max_bytes);

// Users' text for a message: in double quotes, valid UTF-8, control characters escaped, and cut
// short if it is long.
std::string Quoted(absl::string_view bytes);

// One word for a shell, quoted if it needs that.
std::string ShellQuoted(absl::string_view word);

// "1 test", "2 tests".
std::string Counted(int64_t count, absl::string_view noun);

// A limit, exactly: "50 MiB", or "1500 bytes" if no larger unit divides it.
std::string ExactSize(int64_t bytes);

}  // namespace fixrunner
