#include "orchestrator/ecosystems/java/build_tools.h"

#include "absl/strings/str_split.h"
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

bool NamesProgram(const v1::Commands& commands, const char* programs) {
  const RE2 pattern(programs, RE2::Latin1);
  for (const v1::Argv* argv : {&commands.install(), &commands.test(), &commands.build()}) {
    for (const std::string& text : argv->words()) {
      for (const absl::string_view word : absl::StrSplit(text, absl::ByAnyChar(" \t\n;&|()"))) {
        if (HasMatch(BaseName(word), pattern)) return true;
      }
    }
  }
  return false;
}

}  // namespace fixrunner::orchestrator
