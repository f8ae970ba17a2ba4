#pragma once

#include <vector>

#include "orchestrator/ecosystems/node/manifest.h"

namespace fixrunner::orchestrator {

// The packages whose `build` script makes files that the tests load, and that neither the install
// nor the test script builds. Each comes after those that it depends on.
std::vector<const PackageJson*> BuiltBeforeTests(const Tree& tree, const PackageJson& root,
                                                 const std::vector<PackageJson>& members);

// The same for the tests of `tested` alone, which is one of `members`. It is never among them.
std::vector<const PackageJson*> BuiltBeforeTestsOf(const PackageJson& tested, const Tree& tree,
                                                   const PackageJson& root,
                                                   const std::vector<PackageJson>& members);

}  // namespace fixrunner::orchestrator
