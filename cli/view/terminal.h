#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace fixrunner::cli {

enum class Tone { kGood, kBad, kCaution, kAccent, kStrong, kQuiet };

// How to write to one output. The default is plain text.
struct Style {
  // Colour goes to terminals only, and not if NO_COLOR is set or TERM is `dumb`.
  static Style Of(int fd);

  std::string Paint(Tone tone, absl::string_view text) const;

  // A line can be redrawn in place.
  bool interactive = false;
  bool colour = false;
};

int TerminalWidth(int fd);

// Writes to stderr, where a failure has nobody to be reported to.
void PrintToStderr(absl::string_view text);

}  // namespace fixrunner::cli
