#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "cli/view/terminal.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner::cli {

// The verdict with what it rests on, the end of the log that explains a failure, and the change.
// Whatever is long is shortened, with the command that shows all of it. `whole` lists every test,
// with all of its message.
std::string ResultText(const v1::Run& run, Style style, bool whole = false);

// All stored output of every command.
std::string LogsText(const v1::Run& run, Style style);

// For reading, not for `git apply`.
std::string DiffText(absl::string_view diff, Style style);

}  // namespace fixrunner::cli
