#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace fixrunner::orchestrator {

struct Retirement {
  // Sentences: when its maker shuts the model down, or did, and what to set instead.
  std::string what;
  std::string remedy;
  bool is_past = false;
};

// All empty unless its maker has announced the model's end. It is no reason to refuse the name,
// which another server may go on serving.
Retirement RetirementOf(absl::string_view model, absl::Time now);

}  // namespace fixrunner::orchestrator
