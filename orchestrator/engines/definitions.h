#pragma once

#include <vector>

#include "absl/strings/string_view.h"

// What can be told of a source file in any language without parsing it. Each result is a part of
// the text that was given.

namespace fixrunner::orchestrator {

// Each identifier, in order.
std::vector<absl::string_view> IdentifiersIn(absl::string_view text);

// The names of its functions, types and top-level values, where they are defined.
std::vector<absl::string_view> DefinitionsIn(absl::string_view text);

// The whole lines that define one of those.
absl::string_view BodyOf(absl::string_view name, absl::string_view text);

// What other files call it: `sum` for sum.js, sum.d.ts and sum/index.js.
absl::string_view ModuleName(absl::string_view path);

}  // namespace fixrunner::orchestrator
