#include "api/rules/toolchain_names.h"

#include <algorithm>
#include <utility>

namespace fixrunner {

absl::Span<const absl::string_view> ToolchainNames() {
  static constexpr absl::string_view kNames[] = {"python", "uv",    "node",  "bun",
                                                 "go",     "rust",  "java",  "maven",
                                                 "gradle", "cmake", "ninja", "conda"};
  return kNames;
}

absl::string_view ToolchainOfProgram(absl::string_view program) {
  static constexpr std::pair<absl::string_view, absl::string_view> kPrograms[] = {
      {"python", "python"}, {"python3", "python"}, {"pip", "python"},  {"pip3", "python"},
      {"uv", "uv"},         {"uvx", "uv"},         {"node", "node"},   {"npm", "node"},
      {"npx", "node"},      {"bun", "bun"},        {"bunx", "bun"},    {"go", "go"},
      {"cargo", "rust"},    {"rustc", "rust"},     {"java", "java"},   {"javac", "java"},
      {"mvn", "maven"},     {"gradle", "gradle"},  {"cmake", "cmake"}, {"ctest", "cmake"},
      {"ninja", "ninja"}};
  const auto* found =
      std::ranges::find_if(kPrograms, [&](const auto& one) { return one.first == program; });
  return found == std::end(kPrograms) ? "" : found->second;
}

}  // namespace fixrunner
