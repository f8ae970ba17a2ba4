#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/statusor.h"
#include "api/chat/program_files.h"
#include "fixrunner/v1/chat.pb.h"

// The chat's public JSON, as docs/chat.md gives it.

namespace fixrunner {

// A request's `files`, checked. Null is none.
absl::StatusOr<ProgramFiles> ParseProgramFiles(const nlohmann::json& list);

std::string ToJson(const v1::ProgramResult& result);

// With its line end. Empty for an event that has no public form.
std::string EventLine(const v1::ChatEvent& event);
std::string ErrorLine(const absl::Status& error);

}  // namespace fixrunner
