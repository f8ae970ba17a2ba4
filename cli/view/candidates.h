#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"

// Tells apart the engines that worked side by side in one run.

namespace fixrunner::cli {

// The run as it would be with only that candidate. INVALID_ARGUMENT: it has none of that number.
absl::StatusOr<v1::Run> AsCandidate(v1::Run run, int number);

// Whether it is the chosen candidate's, or shared by all.
bool IsOfChosen(const v1::Attempt& attempt, const v1::Run& run);

// Whole lines, each with the candidate's number before it. As they are for 0.
std::string OfCandidate(int number, absl::string_view lines);

// "fixed, chosen; 4 lines; passes 2 of 3 tests of the others".
std::string CandidateFacts(const v1::CandidateResult& candidate);

}  // namespace fixrunner::cli
