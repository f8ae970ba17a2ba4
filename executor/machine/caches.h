#pragma once

#include "executor/machine/machine.h"
#include "executor/machine/registries.h"

namespace fixrunner::executor {

// Keeps an install's downloads out of its HOME, unless later commands need them there. With `lend`
// it may also read those that the machine has.
void PlanCaches(const Registries& registries, const CommandSite& site, bool lend,
                CommandPlan& plan);

}  // namespace fixrunner::executor
