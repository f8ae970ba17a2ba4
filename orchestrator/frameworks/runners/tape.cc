// Tape. Ids are `file > test > subtest`; assertions have none.

#include "orchestrator/frameworks/runners/js_controls.h"
#include "orchestrator/frameworks/runners/js_project.h"

namespace fixrunner::orchestrator {
namespace {

class Tape final : public JsRunner {
 public:
  Tape() : JsRunner("tape") {}

  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    return WithJsControls(project, path, content,
                          {.module = "tape", .argument = TestArgument::kTape}, new_name);
  }
};

const Register<Tape> kTapeFramework("tape");

}  // namespace
}  // namespace fixrunner::orchestrator
