#pragma once

#include <string>
#include <vector>

#include "orchestrator/ecosystems/framework.h"
#include "orchestrator/ecosystems/node/source.h"

namespace fixrunner::orchestrator {

// Each function gives one expression for each known assertion function that the source uses. Each
// is sure to fail once it has its operands: $a and $b are whole numbers above 1, $a the smaller,
// and $s and $t are strings, neither of which holds the other. One that starts with `await` needs
// an async function.

// Those that throw: `expect`, node's assert, chai and should.
std::vector<std::string> FailingAssertions(const Project& project, const JsSource& source);

// The methods of a test's own argument, which the expressions call `$T`.
enum class TestArgument { kNone, kNodeTest, kTape, kTap, kAva };
std::vector<std::string> FailingMethods(TestArgument argument, const JsSource& source);

}  // namespace fixrunner::orchestrator
