#pragma once

#include <nlohmann/json_fwd.hpp>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "fixrunner/v1/interpreter.pb.h"

namespace fixrunner {

// As the API and the model's tool spell it.
absl::string_view LanguageName(v1::Language language);

// The rules of Program in interpreter.proto. INVALID_ARGUMENT, or OUT_OF_RANGE for its size.
absl::Status CheckProgram(const v1::Program& program);

// The arguments of the model's tool, which are also the body of POST /api/interpret, as a checked
// program. A key that the tool does not have is refused, and null counts as absent.
absl::StatusOr<v1::Program> ParseProgram(const nlohmann::json& arguments);

}  // namespace fixrunner
