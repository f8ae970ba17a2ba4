#pragma once

#include <optional>
#include <string>

#include "orchestrator/ecosystems/framework.h"
#include "orchestrator/ecosystems/node/assertions.h"

namespace fixrunner::orchestrator {

// How a framework's tests are written.
struct JsTestStyle {
  // What a test file imports `test` or `it` from.
  absl::string_view module;
  // Whether `test`, `it` and `describe` may also be globals.
  bool has_globals = false;
  TestArgument argument = TestArgument::kNone;
};

// What the file calls to define a test. No value if it is not written in this style.
std::optional<std::string> TestFunctionOf(const JsSource& source, const JsTestStyle& style);

// Tests that must fail, to go at the end of the source, each a call of `test_function`.
std::string ControlTests(const Project& project, absl::string_view path, const JsSource& source,
                         const JsTestStyle& style, absl::string_view test_function,
                         const NewControlName& new_name);

}  // namespace fixrunner::orchestrator
