#pragma once

#include <string>

#include "api/chat/program_files.h"
#include "orchestrator/chat/history.h"

// The files that a chat's programs can read, and what the model is told of them.

namespace fixrunner::orchestrator {

// Makes attached text plain, and gives the list that follows the question, or nothing. It has the
// start of each file that `history` does not know. What a program wrote stays as it is.
std::string IntroduceFiles(ProgramFiles& files, const History& history);

// Puts what a program wrote among `files`, as far as the limits allow. Gives a line on each.
std::string KeepWrittenFiles(const ProgramFiles& written, ProgramFiles& files);

}  // namespace fixrunner::orchestrator
