// `bun test`, from the first Bun that writes JUnit XML. Ids are `file > describe > test`.

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/node/framework.h"
#include "orchestrator/ecosystems/node/manifest.h"

namespace fixrunner::orchestrator {
namespace {

class Bun final : public JsFramework {
 public:
  Bun() : JsFramework("bun", {.module = "bun:test", .has_globals = true}) {}

  bool Applies(const Project& project) const override {
    return HasMatch(absl::StrJoin(project.commands.test().words(), " "), R"(\bbun\s)") ||
           ManifestsMention(project.tree, "bun test");
  }

  void Instrument(const Project& /*project*/, Probe& probe) const override {
    const std::string runner = AddJsHook(probe, "bun_test.cjs");
    const std::string shim = absl::StrReplaceAll(
        HookText("bun_shim.sh"), {{"@RUNNER@", absl::StrReplaceAll(runner, {{"'", R"('\'')"}})}});
    probe.home_files.emplace(".local/bin/bun", File(shim, v1::FILE_KIND_EXECUTABLE));
  }
};

const Register<Bun> kBun("bun");

}  // namespace
}  // namespace fixrunner::orchestrator
