// Jest, from 27. Ids are `file > describe > test`, with `[display name]` after the file.

#include "orchestrator/ecosystems/node/controls.h"
#include "orchestrator/ecosystems/node/project.h"

namespace fixrunner::orchestrator {
namespace {

class Jest final : public JsRunner {
 public:
  Jest() : JsRunner("jest") {}

  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    return WithJsControls(project, path, content, {.module = "@jest/globals", .has_globals = true},
                          new_name);
  }
};

const Register<Jest> kJestFramework("jest");

}  // namespace
}  // namespace fixrunner::orchestrator
