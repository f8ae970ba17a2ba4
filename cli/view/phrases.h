#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "cli/view/terminal.h"
#include "fixrunner/v1/run.pb.h"

// Short pieces of printable text that several views share.

namespace fixrunner::cli {

using Strings = google::protobuf::RepeatedPtrField<std::string>;

// Enough of a run's id to name it in another command.
std::string ShortId(absl::string_view run_id);
std::string ShowCommand(const v1::Run& run, absl::string_view flag);

// Quoted where a shell would need that.
std::string ShellWord(absl::string_view word);
std::string CommandLine(const Strings& words);

// "3 passed, 1 failed".
std::string CountsText(const v1::TestCounts& counts);
// "340ms", "2.5s", "3m05s", "2h10m".
std::string DurationText(int64_t milliseconds);
std::string LocalTime(const google::protobuf::Timestamp& time);
// "512 B", "1.5 MB".
std::string SizeText(int64_t bytes);

std::string SourceText(const v1::Source& source, const std::string& upload_name);

// The verdict or, until there is one, the status.
std::string StateName(v1::RunStatus status, v1::Verdict verdict);
Tone StateTone(v1::RunStatus status);

}  // namespace fixrunner::cli
