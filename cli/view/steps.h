#pragma once

#include <string>

#include "cli/view/terminal.h"
#include "fixrunner/v1/run.pb.h"

// A run's steps, one line each, the same while it goes and when it is shown later. `of_check`
// names them as a check does, and leaves out the commands.

namespace fixrunner::cli {

std::string StepName(v1::Phase phase, bool of_check);
std::string StepName(const v1::Check& check, bool of_check);
bool Succeeded(const v1::CommandResult& command);

std::string AttemptLine(const v1::Attempt& attempt, Style style, bool of_check);
std::string CheckLine(const v1::Attempt& attempt, const v1::Check& check, Style style,
                      bool of_check);
// For all the runs with hunks undone. Empty if there were none.
std::string HunksLine(const v1::Attempt& attempt, Style style, bool of_check);
// What became of the tests that were written for an issue. Empty for any other attempt.
std::string ReproductionLine(const v1::Attempt& attempt, Style style);
std::string PatchLine(const v1::PatchSummary& patch, Style style, bool of_check);

// Every attempt with its checks and its patch.
std::string StepLines(const v1::Run& run, Style style, bool each_hunk = false);

// A check's sides, the commands and their environment. Each is marked with where it comes from,
// unless that is `given`. `from_file` has the keys that fixrunner.toml supplied.
std::string SetUpLines(const v1::Run& run, const v1::RunRequest& given,
                       const google::protobuf::RepeatedPtrField<std::string>& from_file,
                       Style style);

}  // namespace fixrunner::cli
