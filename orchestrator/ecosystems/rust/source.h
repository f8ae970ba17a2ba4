#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/framework.h"

// The tests that lie inside Rust source files.

namespace fixrunner::orchestrator {

// See Framework::RestoreInlineTests.
std::optional<std::string> RestoreRustTests(absl::string_view original, absl::string_view patched);

// The files and folders that this file makes part of the tests: itself under `#![cfg(test)]`, those
// of `#[cfg(test)] mod name;`, and those that it takes doctests from. They may not exist.
std::vector<std::string> RustTestPaths(absl::string_view path, absl::string_view source);

// See Framework::WithControls. `original` decides which assertions get one.
std::optional<std::string> WithRustControls(absl::string_view original, absl::string_view source,
                                            const NewControlName& new_name);

}  // namespace fixrunner::orchestrator
