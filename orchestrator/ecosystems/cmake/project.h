#pragma once

#include <string>

#include "orchestrator/ecosystems/ecosystem.h"

namespace fixrunner::orchestrator {

// The text of all the tree's CMake files, less their comment lines.
std::string CmakeCode(const Tree& tree);

// Where the detected commands build. It holds no file of the tree.
std::string CmakeBuildFolder(const Tree& tree);
Words CmakeConfigureCommand(const Tree& tree);
// Builds what has changed, and runs the tests only if all of it compiles.
Words CmakeTestCommand(const Tree& tree);

}  // namespace fixrunner::orchestrator
