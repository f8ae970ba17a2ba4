#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace fixrunner {

// The tests that `id` names. That is just `id`, unless it was cut at a space inside brackets, as
// many of SWE-bench's are: `t[a` then names each of `known` that begins `t[a `, if any does.
std::vector<std::string> TestsNamedBy(const std::string& id,
                                      const std::set<absl::string_view>& known);

}  // namespace fixrunner
