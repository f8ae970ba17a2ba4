#include "orchestrator/ecosystems/go/toolchain_pins.h"

#include "absl/strings/str_cat.h"
#include "orchestrator/ecosystems/pin_files.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {

std::vector<v1::ToolchainNeed> GoToolchains(const Tree& tree, const v1::Commands& commands) {
  static const LazyRE2 kToolchain = {R"((?m)^[ \t]*toolchain[ \t]+go(\d+(?:\.\d+)+))"};
  static const LazyRE2 kMinimum = {R"((?m)^[ \t]*go[ \t]+(\d+(?:\.\d+)+))"};
  const ToolchainUse use = UseOfToolchain(commands, "go|gotestsum|ginkgo");
  if (use == ToolchainUse::kNo) return {};

  // None is required: a go command that is too old fetches a later one by itself.
  ToolchainNeeds needs("go", use);
  std::vector<Pin> pins = PinsInFile(tree, ".go-version");
  if (pins.empty()) pins = PinsOfVersionManagers(tree, {"go", "golang"});
  for (const Pin& pin : pins) needs.Prefer(pin);
  const std::string path = tree.contains("go.work") ? "go.work" : "go.mod";
  if (const std::optional<Captures> pin = FirstMatch(TextOf(tree, path), *kToolchain)) {
    needs.Prefer({std::string((*pin)[1]), path});
  }
  if (const std::optional<Captures> minimum = FirstMatch(TextOf(tree, path), *kMinimum)) {
    needs.Prefer({absl::StrCat(">=", (*minimum)[1]), path});
  }
  return needs.List();
}

}  // namespace fixrunner::orchestrator
