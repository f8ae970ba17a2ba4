#pragma once

#include <string>

#include "orchestrator/trees/tree.h"

// What is put into a Harbor task's container. Paths are relative to its root, unless noted.

namespace fixrunner::orchestrator {

// The task's environment/, relative to the working directory.
Change EnvironmentFiles(const Tree& task);

// What makes the folders under /logs.
Change LogFolders();

Change SolutionFiles(const Tree& task);

// Replaces /tests and /logs/verifier, whatever they have become. `of_image` is what the image has
// in /tests.
Change VerifierFiles(const Tree& task, const Tree& of_image);

}  // namespace fixrunner::orchestrator
