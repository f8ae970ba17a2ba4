// Tape. Ids are `file > test > subtest`; assertions have none.

#include "orchestrator/ecosystems/node/controls.h"
#include "orchestrator/ecosystems/node/project.h"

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
