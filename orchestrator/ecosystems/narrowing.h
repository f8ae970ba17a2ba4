#pragma once

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// Whether `id` is `whole`, or one of its subtests, parameters or namesakes.
bool IsPartOf(absl::string_view id, absl::string_view whole);

// Drops the results that the selection does not ask for, and notes what it asks for in vain. A
// failed group stays if it may hold a selected test, or is all that can say why none ran.
void Narrow(const Project& project, const TestSelection& selection, TestReport& report);

}  // namespace fixrunner::orchestrator
