#pragma once

#include <vector>

#include "executor/machine/machine.h"

// Who and where a sandboxed command is. The machine's own users and hosts are no business of its.

namespace fixrunner::executor {

// The files that every machine has, made up for the sandbox.
std::vector<Mount> IdentityFiles(const CommandSite& site);

// What a login would set. With no sandbox, they are those of the executor's user.
KeyValues IdentityVariables(const CommandSite& site);

}  // namespace fixrunner::executor
