#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

// fixrunner.toml. Its values are held in the fields of a request that they stand for.

namespace fixrunner::orchestrator {

// INVALID_ARGUMENT names the first line at fault.
absl::StatusOr<v1::RunRequest> ParseProjectFile(absl::string_view text);
// The one at the source's root. With none, no field is set.
absl::StatusOr<v1::RunRequest> ReadProjectFile(const Tree& source);

// Gives the request what it leaves out, and names the keys that it took.
std::vector<std::string> ApplyProjectFile(const v1::RunRequest& file, v1::RunRequest& request);

// Comments by key, such as `test` or `toolchains.python`.
using Origins = std::map<std::string, std::string>;

// Text that ParseProjectFile reads back as `values`. A key with no value is shown as a comment.
std::string WriteProjectFile(const v1::RunRequest& values, const Origins& origins);

}  // namespace fixrunner::orchestrator
