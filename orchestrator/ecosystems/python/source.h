#pragma once

#include <string>

#include "orchestrator/ecosystems/framework.h"

// What the Python frameworks share.

namespace fixrunner::orchestrator {

// The source at the same length, with one statement to a line: comments and the line breaks within
// a statement are spaces, and each string is a run of `"`.
std::string MaskPython(absl::string_view source);

// Whether it defines a test function or class, as against only doctests.
bool DefinesPythonTests(absl::string_view source);

// Whether it is SymPy's source, with the runner that `bin/test` and `sympy.test()` start.
bool HasSympyRunner(const Tree& tree);

// Makes every Python that the command starts load the frameworks' hooks that the probe has.
void AddPythonHooks(Probe& probe);

// See Framework::WithControls. For pytest and unittest alike. With `is_filtered`, the test command
// may choose tests by parts of their names.
std::optional<std::string> WithPythonControls(absl::string_view source, bool is_filtered,
                                              const NewControlName& new_name);

}  // namespace fixrunner::orchestrator
