#pragma once

#include "orchestrator/ecosystems/node/package_manager.h"

namespace fixrunner::orchestrator {

// The project's own test script, or else those of its workspace's members. It comes after the
// builds that the tests need, and leaves out audits, which need a registry. No words: there is
// none.
Words NodeTestCommand(const Tree& tree, const PackageJson& root, const PackageManager& manager);

// See Ecosystem::fit_member. The tests come after the builds that they need of other packages.
void FitNodeMember(const WorkspaceMember& member, ProjectCommands& commands);

}  // namespace fixrunner::orchestrator
