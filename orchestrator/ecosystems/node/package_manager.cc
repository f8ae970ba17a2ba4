#include "orchestrator/ecosystems/node/package_manager.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/lenient_json.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// In the order in which their lockfiles count.
constexpr const char* kManagerPrograms[] = {"pnpm", "bun", "npm", "yarn"};
constexpr const char* kAnyVersion = "^[0-9]";

// The version or range that `packageManager` or `devEngines` gives. No value: neither names it.
std::optional<std::string> DeclaredVersion(const std::string& program, const PackageJson& root) {
  const std::string& field = lenient::TextAt(root.json(), "packageManager");
  if (field.starts_with(program + "@")) {
    return field.substr(0, field.find('+')).substr(program.size() + 1);
  }
  const nlohmann::json& engines = lenient::At(root.At("devEngines"), "packageManager");
  const nlohmann::json& first = engines.is_array() && !engines.empty() ? engines[0] : engines;
  if (!field.empty() || lenient::TextAt(first, "name") != program) return std::nullopt;
  return lenient::TextAt(first, "version");
}

std::string WantedVersion(const std::string& program, const Tree& tree, const PackageJson& root) {
  for (const std::string& version : Words{
           DeclaredVersion(program, root).value_or(""),
           lenient::TextAt(root.At("volta"), program.c_str()),
           std::string(program == "bun" ? TextOf(tree, ".bun-version") : ""),
           // npm only warns of its own entry there.
           program == "npm" ? "" : lenient::TextAt(root.At("engines"), program.c_str()),
       }) {
    if (!version.empty()) return std::string(absl::StripAsciiWhitespace(version));
  }
  return "";
}

int NumberOf(absl::string_view digits) {
  int number = 0;
  return absl::SimpleAtoi(digits, &number) ? number : 0;
}

int NumberAfter(absl::string_view text, const RE2& pattern) {
  const std::optional<Captures> found = FirstMatch(text, pattern);
  return found ? NumberOf((*found)[1]) : 0;
}

std::string FromMajor(int major) {
  constexpr int kMajorsAhead = 20;
  std::string pattern = absl::StrCat("^(", major);
  for (int next = 1; next <= kMajorsAhead; ++next) absl::StrAppend(&pattern, "|", major + next);
  return pattern + R"()\.)";
}

std::string OnlyMajor(int major) { return absl::StrCat("^", major, R"(\.)"); }

// A major version, and the pattern of all that do as well.
using Fit = std::pair<int, std::string>;

Fit FitOfPnpm(const Tree& tree) {
  static const LazyRE2 kFormat = {R"((?m)^lockfileVersion:\s*['"]?(\d+))"};
  static const LazyRE2 kKey = {R"((?m)^(\w+)\s*:)"};
  const absl::string_view lockfile = TextOf(tree, "pnpm-lock.yaml");
  const int format = NumberAfter(lockfile, *kFormat);
  if (format > 0 && format < 6) return {7, OnlyMajor(7)};
  if (format == 6) return {8, OnlyMajor(8)};
  // Before 10, that file holds no settings, and checksums have no prefix.
  const bool has_settings = std::ranges::any_of(
      EveryMatch(TextOf(tree, "pnpm-workspace.yaml"), *kKey),
      [](const Captures& key) { return !IsAmong(key[1], "packages catalog catalogs"); });
  if (has_settings || absl::StrContains(lockfile, "Checksum: sha256-")) return {10, FromMajor(10)};
  return {9, format == 0 ? kAnyVersion : FromMajor(9)};
}

Fit FitOfYarn(const Tree& tree) {
  static const LazyRE2 kFormat = {R"(__metadata:\s+version:\s*(\d+))"};
  const absl::string_view lockfile = TextOf(tree, "yarn.lock");
  const bool is_berry = absl::StrContains(lockfile, "__metadata:") ||
                        (tree.contains(".yarnrc.yml") && !absl::StrContains(lockfile, "file v1"));
  const int format = NumberAfter(lockfile, *kFormat);
  const int major = !is_berry ? 1 : format == 0 || format > 6 ? 4 : format > 4 ? 3 : 2;
  return {major, OnlyMajor(major)};
}

Fit FitOfFiles(const std::string& program, const Tree& tree, const PackageJson& root) {
  static const LazyRE2 kNpmFormat = {R"("lockfileVersion":\s*(\d+))"};
  if (program == "pnpm") return FitOfPnpm(tree);
  if (program == "yarn") return FitOfYarn(tree);
  if (program == "bun") {
    // The lockfile is text from 1.2.
    return {1, tree.contains("bun.lock") ? R"(^(1\.([2-9]|[1-9][0-9])|[2-9])\.)" : kAnyVersion};
  }
  // npm 6 comes with Node.js up to 14, on which npm 8 runs too.
  const bool is_past_6 = root.json().contains("workspaces") ||
                         NumberAfter(TextOf(tree, LockfileOf(tree, "npm")), *kNpmFormat) > 2;
  return {8, is_past_6 ? FromMajor(7) : kAnyVersion};
}

std::string PackageOf(const PackageManager& manager, absl::string_view version) {
  return absl::StrCat(manager.IsBerry() ? "@yarnpkg/cli-dist" : manager.program, "@", version);
}

bool HasOwnYarn(const Tree& tree) {
  static const LazyRE2 kPath = {R"((?m)^"?(?:yarnPath:|yarn-path"?)\s+["']?(?:\./)?([^"'\s]+))"};
  return std::ranges::any_of(std::array{".yarnrc.yml", ".yarnrc"}, [&](const char* name) {
    const std::optional<Captures> path = FirstMatch(TextOf(tree, name), *kPath);
    return path && FindFile(tree, (*path)[1]) != nullptr;
  });
}

void KeepToVersion(PackageManager& manager, const std::string& version) {
  static const LazyRE2 kExact = {R"(^v?((\d+)\.(\d+)\.\d+(?:-[\w.-]+)?)$)"};
  static const LazyRE2 kRange = {R"(^(>=?|[~^]?)\s*v?(\d+)((?:\.[\dx*]+)*))"};
  if (const std::optional<Captures> exact = FirstMatch(version, *kExact)) {
    manager.major = NumberOf((*exact)[2]);
    manager.minor = NumberOf((*exact)[3]);
    manager.fitting = absl::StrCat("^", absl::StrReplaceAll((*exact)[1], {{".", R"(\.)"}}), "$");
    manager.packages = {PackageOf(manager, (*exact)[1])};
    // The registry lacks some releases of later Yarn.
    if (manager.IsBerry()) manager.packages.push_back(PackageOf(manager, (*exact)[2]));
    return;
  }
  const std::optional<Captures> range = FirstMatch(version, *kRange);
  if (!range) return;
  const int least = NumberOf((*range)[2]);
  const bool is_open = absl::StartsWith((*range)[1], ">") || absl::StrContains(version, "||");
  const bool takes_whole_major = !HasMatch((*range)[3], "[1-9]");
  const bool files_say_more = takes_whole_major && least == manager.major && !manager.Fits("0.0.0");
  if (is_open && (least < manager.major || files_say_more)) return;
  const bool has_end = !is_open || absl::StrContains(version, "<");
  manager.major = least;
  manager.fitting = !takes_whole_major ? "" : has_end ? OnlyMajor(least) : FromMajor(least);
  manager.packages = {PackageOf(manager, is_open ? (*range)[2] : (*range)[0])};
}

}  // namespace

bool PackageManager::Fits(absl::string_view version) const {
  return !fitting.empty() && HasMatch(version, fitting.c_str());
}

std::string LockfileOf(const Tree& tree, absl::string_view program) {
  constexpr std::pair<absl::string_view, const char*> kLockfiles[] = {
      {"npm", "npm-shrinkwrap.json"}, {"npm", "package-lock.json"}, {"pnpm", "pnpm-lock.yaml"},
      {"yarn", "yarn.lock"},          {"bun", "bun.lock"},          {"bun", "bun.lockb"}};
  for (const auto& [owner, name] : kLockfiles) {
    if (owner == program && tree.contains(name)) return name;
  }
  return "";
}

PackageManager ManagerNamed(const std::string& program, const Tree& tree, const PackageJson& root) {
  const auto [major, fitting] = FitOfFiles(program, tree, root);
  PackageManager manager{.program = program, .fitting = fitting, .major = major};
  manager.packages = {PackageOf(manager, absl::StrCat(major))};
  KeepToVersion(manager, WantedVersion(program, tree, root));
  // Any Yarn hands over to the one in the repository.
  if (program == "yarn" && HasOwnYarn(tree)) {
    manager.fitting = kAnyVersion;
    manager.packages = {"yarn@1"};
  }
  return manager;
}

PackageManager ManagerOf(const Tree& tree, const PackageJson& root) {
  for (const char* program : kManagerPrograms) {
    if (DeclaredVersion(program, root)) return ManagerNamed(program, tree, root);
  }
  for (const char* program : kManagerPrograms) {
    if (!LockfileOf(tree, program).empty()) return ManagerNamed(program, tree, root);
  }
  const char* program = tree.contains("pnpm-workspace.yaml") ? "pnpm"
                        : tree.contains(".yarnrc.yml")       ? "yarn"
                        : tree.contains("bunfig.toml")       ? "bun"
                                                             : "npm";
  return ManagerNamed(program, tree, root);
}

}  // namespace fixrunner::orchestrator
