#pragma once

#include <string>
#include <vector>

#include "orchestrator/patches/diff_lines.h"
#include "orchestrator/patches/file_diff.h"

namespace fixrunner::orchestrator {

// Reads the hunk whose `@@` line is next. The header's counts are often wrong, so the lines decide
// where it ends, and the counts only settle doubt. If it leaves out a line that could be a change,
// it adds a warning.
Hunk ReadHunk(DiffLines& lines, std::vector<std::string>& warnings);

}  // namespace fixrunner::orchestrator
