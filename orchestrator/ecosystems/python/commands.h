#pragma once

#include "orchestrator/ecosystems/ecosystem.h"

namespace fixrunner::orchestrator {

// The project's own tool where it has a lockfile, and else uv in pip's place.
Words PythonInstallCommand(const Tree& tree);

// See Ecosystem::fit_member. A uv workspace's install gets the member's own groups and extras.
void FitPythonMember(const WorkspaceMember& member, ProjectCommands& commands);

// No words: it has no tests.
Words PythonTestCommand(const Tree& tree);

// See Ecosystem::install_needs.
std::optional<InstallNeeds> NeedsOfPythonInstall(const Tree& tree, const Words& install);

// See Ecosystem::set_up. It gives the install to hooks/fixrunner_install.py.
void SetUpPython(const InstallRequest& request, InstallSetup& setup);

// The words after `install` in a command of pip's or of `uv pip`. No value for any other command.
std::optional<Words> PipInstallArguments(const Words& command);

}  // namespace fixrunner::orchestrator
