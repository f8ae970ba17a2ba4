// Mocha. Ids are `file > suite > test`.

#include "orchestrator/ecosystems/node/controls.h"
#include "orchestrator/ecosystems/node/project.h"

namespace fixrunner::orchestrator {
namespace {

class Mocha final : public JsRunner {
 public:
  Mocha() : JsRunner("mocha") {}

  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    return WithJsControls(project, path, content, {.module = "mocha", .has_globals = true},
                          new_name);
  }
};

const Register<Mocha> kMochaFramework("mocha");

}  // namespace
}  // namespace fixrunner::orchestrator
