#include "orchestrator/ecosystems/java/build_tools.h"

#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {

bool IsGradleBuild(const Tree& tree) {
  return std::ranges::any_of(
      std::array{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"},
      [&](const char* name) { return tree.contains(name); });
}

Words WordsIn(const v1::Argv& argv) { return {argv.words().begin(), argv.words().end()}; }

bool StartsWithProgram(const Words& command, const char* programs) {
  return !command.empty() && HasMatch(BaseName(command.front()), programs);
}

}  // namespace fixrunner::orchestrator
