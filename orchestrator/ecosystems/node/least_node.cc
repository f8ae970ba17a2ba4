#include "orchestrator/ecosystems/node/least_node.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/lenient_json.h"
#include "orchestrator/ecosystems/node/package_manager.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// Each is a range of Node.js, with the tool that runs on it.
using ToolRanges = std::vector<Pin>;

void AddManagersRange(const PackageManager& manager, ToolRanges& ranges) {
  // From that major version on, and the newest first.
  constexpr std::tuple<absl::string_view, int, const char*> kFloors[] = {
      {"pnpm", 11, "22.13"}, {"pnpm", 9, "18.12"}, {"pnpm", 8, "16.14"}, {"yarn", 4, "18.12"},
      {"npm", 12, "22.22"},  {"npm", 11, "20.17"}, {"npm", 10, "18.17"}};
  for (const auto& [program, major, node] : kFloors) {
    if (program != manager.program || manager.major < major) continue;
    ranges.push_back({node, absl::StrCat(program, " ", manager.major)});
    return;
  }
}

void AddNpmRanges(absl::string_view lockfile, const PackageJson& root, ToolRanges& ranges) {
  const nlohmann::json locked = lenient::ParseObject(lockfile);
  for (const char* field : {"dependencies", "devDependencies"}) {
    for (const std::string& name : root.NamesIn(field)) {
      const nlohmann::json& record =
          lenient::At(lenient::At(locked, "packages"), ("node_modules/" + name).c_str());
      ranges.push_back({lenient::TextAt(lenient::At(record, "engines"), "node"), name});
    }
  }
}

void AddPnpmRanges(absl::string_view lockfile, const PackageJson& root, ToolRanges& ranges) {
  static const LazyRE2 kRecord = {
      R"(\n  '?/?(@?[^@\s]+)@.*\r?\n    resolution:.*\r?\n    engines: \{node: ([^,}]*))"};
  for (const Captures& record : EveryMatch(lockfile, *kRecord)) {
    const std::string name(record[1]);
    if (root.DependsOn(name)) ranges.push_back({std::string(record[2]), name});
  }
}

// The least of the versions that a range names. Zeros if it names none.
std::pair<int, int> StartOf(absl::string_view range) {
  static const LazyRE2 kVersion = {R"((\d+)(?:\.(\d+))?[\w.*]*)"};
  std::vector<std::pair<int, int>> named;
  for (const Captures& found : EveryMatch(range, *kVersion)) {
    auto& [major, minor] = named.emplace_back();
    if (!absl::SimpleAtoi(found[1], &major)) major = 0;
    if (!absl::SimpleAtoi(found[2], &minor)) minor = 0;
  }
  const bool has_no_start = named.empty() || HasMatch(range, R"(^\W*<)");
  return has_no_start ? std::pair(0, 0) : std::ranges::min(named);
}

}  // namespace

std::optional<Pin> LeastNodeForTools(const Tree& tree, const PackageJson& root) {
  constexpr int kOldestWorthNaming = 16;
  const PackageManager manager = ManagerOf(tree, root);
  const absl::string_view lockfile = TextOf(tree, LockfileOf(tree, manager.program));
  ToolRanges ranges;
  AddManagersRange(manager, ranges);
  if (manager.program == "npm") AddNpmRanges(lockfile, root, ranges);
  if (manager.program == "pnpm") AddPnpmRanges(lockfile, root, ranges);
  const auto newest =
      std::ranges::max_element(ranges, {}, [](const Pin& tool) { return StartOf(tool.version); });
  if (newest == ranges.end()) return std::nullopt;
  const auto [major, minor] = StartOf(newest->version);
  if (major < kOldestWorthNaming) return std::nullopt;
  return Pin{absl::StrCat(major, ".", minor), newest->origin};
}

}  // namespace fixrunner::orchestrator
