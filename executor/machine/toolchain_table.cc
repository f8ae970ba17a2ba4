#include "executor/machine/toolchain_table.h"

#include "executor/machine/host_files.h"

namespace fixrunner::executor {
namespace {

void ShowJava(const Toolchains& toolchains, View& view) {
  view.Show("/etc/maven/m2.conf");
  view.Show("/etc/maven/logging/simplelogger.properties");
  for (const std::filesystem::path& folder : EntriesOf("/etc", "java")) {
    view.Show(folder);
    view.Hide(folder / "management/jmxremote.password");
  }
  if (toolchains.environment().contains("JAVA_HOME")) {
    toolchains.ShowProgram(
        std::filesystem::path(toolchains.environment().at("JAVA_HOME")) / "bin/java", view);
  }
}

}  // namespace

const std::vector<ToolchainRow>& ToolchainTable() {
  static const auto& table = *new std::vector<ToolchainRow>{
      NodeToolchain(),
      PythonToolchain(),
      GoToolchain(),
      RustToolchain(),
      {.programs = {"java", "javac", "mvn", "gradle"},
       .prefix_signs = {"lib/modules", "bin/m2.conf", "lib/plugins"},
       .prefix_settings = {"conf/settings.xml"},
       .passed_variables = {"JAVA_HOME"},
       .show = ShowJava},
      {.programs = {"ruby", "bundle"}, .prefix_signs = {"lib/ruby"}},
      {.programs = {"cc", "c++", "gcc", "g++", "clang", "make", "cmake", "ninja"},
       .prefix_signs = {"lib/gcc", "lib/clang", "share/cmake-*"}},
      {.programs = {"git"},
       .environment = {{"GIT_TERMINAL_PROMPT", "0"}},
       .location_variables = {"GIT_SSL_CAINFO"}},
  };
  return table;
}

KeyValues CleanEnvironment() {
  KeyValues variables = {{"CI", "1"}, {"LANG", "C.UTF-8"}, {"TERM", "dumb"}, {"NO_COLOR", "1"}};
  for (const ToolchainRow& row : ToolchainTable()) variables.merge(KeyValues(row.environment));
  return variables;
}

KeyValues OfflineEnvironment() {
  KeyValues variables;
  for (const ToolchainRow& row : ToolchainTable()) {
    variables.merge(KeyValues(row.offline_environment));
  }
  return variables;
}

}  // namespace fixrunner::executor
