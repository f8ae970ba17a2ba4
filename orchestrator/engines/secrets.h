#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// Values that must not be stored. Only their plain form is found: an agent that is granted a
// secret can always encode it.
class Secrets {
 public:
  // A value too short to be a key is passed over, since masking it would garble ordinary text.
  void Add(absl::string_view name, const std::string& value);

  // With `[NAME]` in place of each.
  std::string Mask(absl::string_view text) const;
  // For text that comes in pieces: masks `pending` and takes from it all that cannot be the start
  // of a secret.
  std::string TakeMasked(std::string& pending) const;
  // The mask of one that `after` holds and `before` does not. Empty if there is none.
  std::string FindAdded(absl::string_view before, absl::string_view after) const;

 private:
  std::vector<std::pair<std::string, std::string>> masks_by_value_;
};

}  // namespace fixrunner::orchestrator
