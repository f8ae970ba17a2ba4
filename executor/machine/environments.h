#pragma once

#include "common/settings.h"

// Variables that commands get on any machine.

namespace fixrunner::executor {

// Quiet, plain and quick, and with no question asked.
KeyValues CleanEnvironment();
// A package manager that finds no network would try again for a minute or more.
KeyValues OfflineEnvironment();

}  // namespace fixrunner::executor
