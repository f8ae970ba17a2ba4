#pragma once

#include <string>

#include "absl/strings/string_view.h"

// Text that comes from a repository or a server goes through one of these before it is printed.
// They give valid UTF-8 in which no character can move the cursor, reorder text or command the
// terminal: such characters are spelled out, as in `\x1b`.

namespace fixrunner::cli {

// For a name or a path: line ends are spelled out too.
std::string PrintableLine(absl::string_view bytes);

// For a diff or a message: keeps tabs and line ends, and hides nothing.
std::string PrintableText(absl::string_view bytes);

// For a command's output: also drops colour and cursor sequences, and ends a line at a lone CR.
std::string PrintableLog(absl::string_view bytes);

// For JSON text, whose value it keeps.
std::string PrintableJson(absl::string_view json);

}  // namespace fixrunner::cli
