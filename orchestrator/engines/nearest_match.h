#pragma once

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// The whole lines of `text` that are most like `piece`, whatever their white space. Empty if none
// are much like it. It takes time in proportion to the two.
absl::string_view NearestMatch(absl::string_view text, absl::string_view piece);

}  // namespace fixrunner::orchestrator
