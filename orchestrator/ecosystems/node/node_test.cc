// node:test, from Node.js 18. Ids are `file > suite > test > subtest`.

#include "orchestrator/ecosystems/node/controls.h"
#include "orchestrator/ecosystems/node/project.h"

namespace fixrunner::orchestrator {
namespace {

class NodeTest final : public JsRunner {
 public:
  NodeTest() : JsRunner("node_test") {}

  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    return WithJsControls(project, path, content,
                          {.module = "node:test", .argument = TestArgument::kNodeTest}, new_name);
  }
};

const Register<NodeTest> kNodeTestFramework("node_test");

}  // namespace
}  // namespace fixrunner::orchestrator
