#pragma once

#include <string>
#include <vector>

#include "orchestrator/verdict/judge.h"

namespace fixrunner::orchestrator {

// Takes the control tests, whose ids contain `names`, out of one round's reports, and says what
// they show: held, exposed or unavailable.
v1::Evidence::Control WeighControls(const std::vector<std::string>& names, TestRun& baseline,
                                    TestRun& candidate);

}  // namespace fixrunner::orchestrator
