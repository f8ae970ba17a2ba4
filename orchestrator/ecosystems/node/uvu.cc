// Uvu. Ids are `file > suite > test`.

#include "absl/strings/str_cat.h"
#include "orchestrator/ecosystems/node/controls.h"
#include "orchestrator/ecosystems/node/framework.h"

namespace fixrunner::orchestrator {
namespace {

class Uvu final : public JsFramework {
 public:
  Uvu() : JsFramework("uvu", {}) {}

  // Whatever the file uses, it must have called `run` by its end, so the controls run apart.
  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    if (!IsJsPath(path)) return std::nullopt;
    const JsSource source(content);
    for (const JsBinding& binding : source.Bindings()) {
      if (binding.module != "uvu" ||
          (binding.member != "suite" && !binding.member.empty() && binding.member != "test")) {
        continue;
      }
      const std::string suite = binding.member == "test"    ? binding.name
                                : binding.member == "suite" ? binding.name + "()"
                                                            : binding.name + ".suite()";
      return absl::StrCat(content, "\n{\nconst it = ", suite, ";",
                          ControlTests(project, path, source, {}, "it", new_name),
                          "it.run();\n}\n");
    }
    return std::nullopt;
  }
};

const Register<Uvu> kUvu("uvu");

}  // namespace
}  // namespace fixrunner::orchestrator
