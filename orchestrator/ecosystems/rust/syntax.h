#pragma once

#include <string>
#include <vector>

#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {

// The source at the same length. Comments are spaces, each literal is a run of `"`, and doc
// comments are runs of a control character.
std::string MaskRust(absl::string_view source);

// One past the item, field or statement that starts at `at`, after its attributes.
size_t EndOfRustItem(absl::string_view masked, size_t at);

// Something that exists only in tests: under `#[cfg(test)]`, `#[test]` or their kin.
struct RustTestItem {
  // The inline modules around it, each followed by `/`.
  std::string modules;
  // Such as "mod tests". Of something that has no name, its text without spaces.
  std::string name;
  // A part of the source, with its attributes.
  absl::string_view text;
  bool is_top_level;
};

struct RustOutline {
  std::vector<RustTestItem> tests;
  // Outside the tests.
  std::vector<Documentation> documentation;
};

RustOutline OutlineRust(absl::string_view source);

}  // namespace fixrunner::orchestrator
