// Ava. Ids are `file > test`.

#include "orchestrator/ecosystems/node/controls.h"
#include "orchestrator/ecosystems/node/project.h"

namespace fixrunner::orchestrator {
namespace {

class Ava final : public JsRunner {
 public:
  Ava() : JsRunner("ava") {}

  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    return WithJsControls(project, path, content, {.module = "ava", .argument = TestArgument::kAva},
                          new_name);
  }
};

const Register<Ava> kAvaFramework("ava");

}  // namespace
}  // namespace fixrunner::orchestrator
