#pragma once

#include "orchestrator/runs/change/split_change.h"
#include "orchestrator/verdict/change_judge.h"

namespace fixrunner::orchestrator {

struct TestedTree {
  const Tree& tree;
  const TestReport& report;
};

// Pairs the tests that are gone with new ones by their text, and finds those that were edited.
// `protection` says what the user allows.
Lineage TraceLineage(TestedTree base, TestedTree head, const SplitChange& change,
                     const Protection& protection);

}  // namespace fixrunner::orchestrator
