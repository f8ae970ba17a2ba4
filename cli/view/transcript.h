#pragma once

#include <string>
#include <vector>

#include "cli/view/terminal.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner::cli {

// For live progress: a line for each tool call and for a notice, and nothing for the rest.
std::string EntryLines(const v1::TranscriptEntry& entry, Style style);

// All of it, to read, one candidate after another.
std::string TranscriptText(std::vector<v1::TranscriptEntry> transcript, Style style);

// "1200 tokens in (800 cached), 45 out, $0.0123".
std::string UsageText(const v1::Usage& usage);

}  // namespace fixrunner::cli
