#pragma once

#include <string>

#include "fixrunner/v1/interpreter.pb.h"
#include "orchestrator/models/model.h"

// The model's one tool.

namespace fixrunner::orchestrator {

// Its description tells exactly what the executor offers.
ToolSpec DescribeTool(const v1::InterpreterOffer& offer);

// The errors are for the model. `cut_short`: its reply reached the limit of tokens.
absl::StatusOr<v1::Program> ReadCall(const ToolUse& call, bool cut_short);

// What the model is told of a run. `written` is on its files, or empty.
std::string ResultText(const v1::Program& program, const v1::ProgramResult& result,
                       const std::string& written);

}  // namespace fixrunner::orchestrator
