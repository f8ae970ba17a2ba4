#pragma once

#include <string>

#include "cli/view/terminal.h"
#include "fixrunner/v1/run.pb.h"

// A run's steps, one line each, the same while it goes and when it is shown later.

namespace fixrunner::cli {

std::string StepName(v1::Phase phase);
std::string StepName(const v1::Check& check);
bool Succeeded(const v1::CommandResult& command);

std::string AttemptLine(const v1::Attempt& attempt, Style style);
std::string CheckLine(const v1::Attempt& attempt, const v1::Check& check, Style style);
std::string PatchLine(const v1::PatchSummary& patch, Style style);

// Every attempt with its checks and its patch.
std::string StepLines(const v1::Run& run, Style style);

// The run's commands, each marked as detected unless it is among `given`.
std::string CommandLines(const v1::Commands& commands, const v1::Commands& given, Style style);

}  // namespace fixrunner::cli
