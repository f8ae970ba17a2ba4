#include "executor/machine/toolchain_table.h"

namespace fixrunner::executor {

const std::vector<ToolchainRow>& ToolchainTable() {
  static const auto& table = *new std::vector<ToolchainRow>{
      NodeToolchain(),
      PythonToolchain(),
      GoToolchain(),
      RustToolchain(),
      JavaToolchain(),
      {.programs = {"ruby", "bundle"}, .prefix_signs = {"lib/ruby"}},
      {.programs = {"cc", "c++", "gcc", "g++", "clang", "make", "cmake", "ctest", "ninja"},
       .prefix_signs = {"lib/gcc", "lib/clang", "share/cmake-*"}},
      {.programs = {"git"},
       .environment = {{"GIT_TERMINAL_PROMPT", "0"}},
       .location_variables = {"GIT_SSL_CAINFO"}},
  };
  return table;
}

KeyValues CleanEnvironment() {
  KeyValues variables = {{"LANG", "C.UTF-8"}, {"TERM", "xterm-256color"}};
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
