#pragma once

#include <optional>

#include "orchestrator/verdict/judge.h"

// Tests whose ids differ on every run, because they hold a UUID, an address, a time or a temporary
// path. Only two runs of the baseline can show that an id varies, so a patch has no say in it.

namespace fixrunner::orchestrator {

// Whether a test of `first` is gone from `later`, and a new one has come beside it.
bool HasReplacedIds(const TestReport& first, const TestReport& later);

// The observations, with such tests named in every run as the first baseline names them. They are
// matched within their file, by their number and their results. No value: there are none.
std::optional<Observations> WithSteadyIds(const Observations& seen);

}  // namespace fixrunner::orchestrator
