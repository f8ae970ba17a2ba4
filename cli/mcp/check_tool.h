#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <stop_token>
#include <string>

#include "absl/strings/string_view.h"
#include "cli/commands/options.h"

// `fixrunner check` as a tool of the Model Context Protocol.

namespace fixrunner::cli {

// Its entry in `tools/list`.
const nlohmann::json& CheckTool();

// Runs the command as a child process, and gives the result of `tools/call`. `on_progress` gets
// each step, and the last one again while nothing happens. A stop cancels the run, and waits for
// that.
nlohmann::json CallCheckTool(const nlohmann::json& arguments, const GlobalOptions& global,
                             const std::function<void(const std::string&)>& on_progress,
                             const std::stop_token& stop);

// A result that tells the model why a call did not work.
nlohmann::json ToolError(absl::string_view message);

}  // namespace fixrunner::cli
