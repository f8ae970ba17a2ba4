#pragma once

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace fixrunner {

// The toolchains whose versions can be chosen, in the order in which they are shown.
absl::Span<const absl::string_view> ToolchainNames();

// The toolchain that brings a program, such as `rust` for `cargo`. Empty if none does.
absl::string_view ToolchainOfProgram(absl::string_view program);

}  // namespace fixrunner
