#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "fixrunner/v1/evaluation.pb.h"

// SWE-bench's rule, as docs/swebench-grading.md gives it.

namespace fixrunner::orchestrator {

v1::SwebenchGrade GradeOf(v1::SwebenchGrade::Outcome outcome, absl::string_view reason = "");

// Adds `-rA` to a plain pytest command of a row that has a parser, which reads that summary.
void AskForEveryResult(const v1::SwebenchRow& row, v1::Argv& test);

// The `test_output.txt` of a test command that printed `output`, which is UTF-8.
std::string MarkedTestOutput(absl::string_view output, const v1::Exit& exit);

// Grades the log's `test_output`, and fills in its two lists if that is valid. `results` stand in
// for the output if we lack the row's parser.
v1::SwebenchGrade GradeLog(const v1::SwebenchRow& row, absl::Span<const v1::TestResult> results,
                           v1::SwebenchLog& log);

}  // namespace fixrunner::orchestrator
