#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// The change as a diff that `git apply` and ApplyDiff take. Empty if nothing differs. It is bytes,
// not always UTF-8.
std::string FormatDiff(const Tree& before, const Change& change);

// Lines that take the place of others. They count from 0, and either range may be empty.
struct LineEdit {
  int old_begin = 0;
  int old_end = 0;
  int new_begin = 0;
  int new_end = 0;
};

// The runs of changed lines that FormatDiff would show, in order. No value: they are not text.
std::optional<std::vector<LineEdit>> LineEdits(absl::string_view before, absl::string_view after);

}  // namespace fixrunner::orchestrator
