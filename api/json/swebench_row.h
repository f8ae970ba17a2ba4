#pragma once

#include "api/json/reading.h"
#include "fixrunner/v1/evaluation.pb.h"

// SWE-bench's rows, as a suite and the REST API take them.

namespace fixrunner::json {

// A task of our own may carry an `instance_id` as a note.
bool IsSwebenchRow(const Value& row);

// The source is the row's commit at GitHub. Gives whether `problem_statement` had to be cut.
bool ReadSwebenchRow(const Value& row, v1::EvalTask& task);

}  // namespace fixrunner::json
