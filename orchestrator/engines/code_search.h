#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "orchestrator/engines/engine.h"

namespace fixrunner::orchestrator {

// Whole lines of a file. All three are parts of the source.
struct Place {
  absl::string_view path;
  absl::string_view text;
  // What they define, if anything.
  absl::string_view name;
};

// What a failing test or a report speaks of.
struct SearchTerms {
  // Words that are written like code count for more than prose. Each counts once, at its most.
  void AddText(absl::string_view text, double weight);
  void AddName(absl::string_view name, double weight);

  std::map<std::string, double, std::less<>> names;
  // Of the files that are named outright.
  std::set<absl::string_view> paths;
  // If set, only files in this one's language are searched.
  absl::string_view like;
};

// Each list has the likeliest first.
struct Leads {
  std::vector<Place> places;
  std::vector<absl::string_view> files;
  // Protected files that speak of the same things.
  std::vector<absl::string_view> tests;
};

// Finds the definitions that the terms name, and then those that these use. A name counts for more
// the fewer files have it. It takes time in proportion to the source.
Leads SearchCode(const SearchTerms& terms, const EngineContext& context);

// Whether it lies among examples, documents or others' code, where a fix seldom belongs.
bool IsPeripheral(absl::string_view path);

}  // namespace fixrunner::orchestrator
