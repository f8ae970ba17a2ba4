#pragma once

#include <string>
#include <vector>

#include "cli/mine/outcome.h"
#include "cli/view/terminal.h"

// What `mine` prints.

namespace fixrunner::cli {

// Why the walk went no further.
enum class Ending { kEnough, kHistory, kShallow, kSince, kFailures, kStopped };

struct Findings {
  // Empty for a dry run.
  std::string suite;
  // Of a dry run: a stand-in for each commit that would be checked.
  std::vector<Row> rows;
  // Of the commits that were walked, newest first.
  std::vector<Outcome> outcomes;
  Ending ending = Ending::kEnough;
};

// A line of progress, for a commit that has had a run.
std::string OutcomeLine(const Outcome& outcome, Style style);

std::string FindingsText(const Findings& findings, Style style);
std::string FindingsJson(const Findings& findings);

}  // namespace fixrunner::cli
