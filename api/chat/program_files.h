#pragma once

#include "absl/status/status.h"
#include "fixrunner/v1/interpreter.pb.h"

namespace fixrunner {

using ProgramFiles = google::protobuf::RepeatedPtrField<v1::ProgramFile>;

inline constexpr int kMaxProgramFiles = 32;
inline constexpr size_t kMaxProgramFileBytes = 16 << 20;  // Of a whole list.

// The rules of ProgramFile in interpreter.proto. INVALID_ARGUMENT for a name, or OUT_OF_RANGE.
absl::Status CheckProgramFiles(const ProgramFiles& files);

}  // namespace fixrunner
