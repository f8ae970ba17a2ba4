#pragma once

#include <string>

#include "absl/status/status.h"
#include "fixrunner/v1/chat.pb.h"

// The chat's public JSON, as docs/chat.md gives it.

namespace fixrunner {

std::string ToJson(const v1::ProgramResult& result);

// With its line end. Empty for an event that has no public form.
std::string EventLine(const v1::ChatEvent& event);
std::string ErrorLine(const absl::Status& error);

}  // namespace fixrunner
