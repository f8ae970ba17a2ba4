#pragma once

#include <string>

#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::cli {

std::string MarkdownReport(const v1::Eval& eval);

// A test case for each sample. Those of an invalid task, and those that did not end, are skipped.
std::string JunitReport(const v1::Eval& eval);

}  // namespace fixrunner::cli
