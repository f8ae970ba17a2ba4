#pragma once

#include <filesystem>
#include <optional>

#include "absl/status/statusor.h"
#include "api/rules/run_request.h"
#include "api/suites/source_name.h"
#include "cli/commands/options.h"

// What `fix` and `eval` do with their input before they need the services. Their errors are
// INVALID_ARGUMENT.

namespace fixrunner::cli {

// `text` is a folder or a zip, taken from `base`, or a git URL. Where there is something to upload,
// its path is absolute, and `source` is still to be filled in.
absl::StatusOr<LocalSource> PlanSource(const std::string& text,
                                       const std::optional<std::string>& ref,
                                       const std::filesystem::path& base, v1::Source& source);

// `what` names the command or the file in a message.
absl::Status PlanCommand(absl::string_view what, const std::string& text, v1::Argv* argv);
// `-` reads stdin.
absl::StatusOr<std::string> ReadInput(absl::string_view what, const std::string& name,
                                      size_t max_bytes);

absl::Status PlanRun(const RunOptions& options, v1::RunRequest& request);

// The rules speak of a request's fields, and the user typed flags.
absl::Status InTermsOfFlags(const FieldProblem& problem);

// As git reads it, which takes `%` for an escape.
std::string FileUrlOf(const std::filesystem::path& folder);

}  // namespace fixrunner::cli
