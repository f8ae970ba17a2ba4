// CMake projects. They are built with Makefiles, since only there do the targets of one
// `cmake --build` run in order, so that one command can build and then test.

#include "orchestrator/ecosystems/cmake/project.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/pin_files.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

constexpr const char* kCmakeFiles = R"((.*/)?CMakeLists\.txt|.*\.cmake(\.in)?)";
constexpr const char* kEnablesTesting = R"((?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\b)";

std::string WithoutCommentLines(absl::string_view text) {
  std::string code;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "#")) {
      absl::StrAppend(&code, line, "\n");
    }
  }
  return code;
}

// Whether the option builds the ordinary tests, rather than some kind that needs more.
bool BuildsTests(absl::string_view option, absl::string_view project) {
  const std::string own = absl::StrReplaceAll(absl::AsciiStrToUpper(project), {{"-", "_"}});
  const std::string name = absl::StrReplaceAll(absl::AsciiStrToUpper(option),
                                               {{own, ""}, {"${PROJECT_NAME}", ""}, {"-", "_"}});
  static const LazyRE2 kName = {
      R"(^_*(?:([A-Z0-9]+)_)??((?:BUILD|ENABLE|WITH)_*)?(?:UNIT_?)?TEST(?:S|ING)?$)", RE2::Latin1};
  const std::optional<Captures> parts = FirstMatch(name, *kName);
  if (!parts || IsAmong((*parts)[1], "NO NOT DONT SKIP DISABLE")) return false;
  // A prefix is the project's, in short, if a verb follows it.
  return !(*parts)[2].empty() || absl::StrContains(own, (*parts)[1]);
}

std::set<std::string> OptionsForTests(const Tree& tree) {
  static const LazyRE2 kProject = {R"re((?i)\bproject\s*\(\s*"?([\w-]+))re", RE2::Latin1};
  static const LazyRE2 kOption = {
      R"re((?i)option\s*\(\s*((?:\$\{PROJECT_NAME\})?[\w-]+)\s+"[^"]*"\s*(\w*))re", RE2::Latin1};
  const std::string root = WithoutCommentLines(TextOf(tree, "CMakeLists.txt"));
  std::string code = root;
  for (const auto& [path, file] : FilesMatching(tree, R"((cmake/)?[^/]*\.cmake)")) {
    code += WithoutCommentLines(file.content());
  }
  const std::optional<Captures> named = FirstMatch(root, *kProject);
  const absl::string_view project = named ? (*named)[1] : "";
  std::set<std::string> options;
  for (const Captures& option : EveryMatch(code, *kOption)) {
    if (!absl::EqualsIgnoreCase(option[2], "ON") && BuildsTests(option[1], project)) {
      options.insert(absl::StrReplaceAll(option[1], {{"${PROJECT_NAME}", project}}));
    }
  }
  if (absl::StrContains(root, "BUILD_TESTING") && !HasMatch(root, R"((?i)include\s*\(\s*CTest)")) {
    options.insert("BUILD_TESTING");
  }
  // What enable_testing() sets. Where only a subfolder calls that, the root has no `test` target.
  if (!HasMatch(code, kEnablesTesting)) options.insert("CMAKE_TESTING_ENABLED");
  return options;
}

// The target for tests that `all` leaves out, if one can be told by its name.
Words TargetsToBuild(const std::string& code) {
  static const LazyRE2 kTests = {
      R"((?i)\badd_custom_target\s*\(\s*((?:(?:all|build|unit)[_-]?)?tests)\s*(?:\)|DEPENDS\b))",
      RE2::Latin1};
  const std::optional<Captures> tests = FirstMatch(code, *kTests);
  const bool is_left_out = HasMatch(
      code, R"((?i)add_(executable\s*\(\s*\S+|subdirectory\s*\(\s*tests?)\s+EXCLUDE_FROM_ALL)");
  if (tests && is_left_out) return {"all", std::string((*tests)[1])};
  return {"all"};
}

// It goes on past a file that does not compile, so that less is left for each run of the tests.
Words BuildAll(const Tree& tree) {
  Words words = {"cmake", "--build", CmakeBuildFolder(tree), "--target"};
  std::ranges::move(TargetsToBuild(CmakeCode(tree)), std::back_inserter(words));
  words.insert(words.end(), {"--", "--keep-going"});
  return words;
}

std::optional<ProjectCommands> DetectCmake(const Tree& tree) {
  if (!tree.contains("CMakeLists.txt")) return std::nullopt;
  const std::string code = CmakeCode(tree);
  if (!HasMatch(code, kEnablesTesting) && !HasMatch(code, R"((?i)\badd_test\s*\()")) {
    return std::nullopt;
  }
  return ProjectCommands{.install = CmakeConfigureCommand(tree), .test = CmakeTestCommand(tree)};
}

// One that configures for itself could clash with our choice of generator and options.
bool UsesOurBuildFolder(const Words& test) {
  const std::string text = absl::StrJoin(test, " ");
  return HasMatch(text, R"((--build|--test-dir|-C|\bcd) +(\./)?build\b)") &&
         !HasMatch(text, R"(\bcmake +(-[BDGS]|\.)|--preset)");
}

bool IsOurConfigure(const Tree& tree, const Words& install) {
  return !install.empty() && install.front() == "cmake" && install == CmakeConfigureCommand(tree);
}

std::optional<InstallNeeds> NeedsOfCmake(const Tree& tree, const Words& install) {
  if (!IsOurConfigure(tree, install)) return std::nullopt;
  return InstallNeeds{.manifests = FilesMatching(tree, kCmakeFiles),
                      .sources = SourceUse::kReads,
                      .precompile = BuildAll(tree)};
}

void SetUpCmake(const InstallRequest& request, InstallSetup& setup) {
  if (!IsOurConfigure(request.tree, request.install)) return;
  setup.environment["CTEST_OUTPUT_ON_FAILURE"] = "1";
  // As many C++ compilers as the default memory limit is sure to hold.
  setup.environment["CMAKE_BUILD_PARALLEL_LEVEL"] = "2";
  const bool build_downloads = HasMatch(
      CmakeCode(request.tree),
      R"((?i)\bExternalProject_Add\b|\bCOMMAND\b[^)]*\b(npm|yarn|pnpm|pip3?|cargo|curl|wget)(\b|_))");
  if (!build_downloads) return;
  // Sources that do not compile are no fault of the install.
  Words words = {"sh", "-c", R"("$@" || true)", "build"};
  std::ranges::move(BuildAll(request.tree), std::back_inserter(words));
  setup.after.push_back(std::move(words));
}

// Empty if it states none.
std::string CmakeRange(const Tree& tree) {
  static const LazyRE2 kMinimum = {
      R"re((?i)cmake_minimum_required\s*\(\s*VERSION\s+"?((\d+)\.\d+))re", RE2::Latin1};
  const std::string root = WithoutCommentLines(TextOf(tree, "CMakeLists.txt"));
  const std::optional<Captures> minimum = FirstMatch(root, *kMinimum);
  if (!minimum) return "";
  // CMake 4 refuses a project, or a library inside it, that is written for one before 3.5.
  const bool is_old = HasMatch(
      CmakeCode(tree),
      R"re((?i)cmake_minimum_required\s*\(\s*VERSION\s+"?(2\.\d+|3\.[0-4])(\.\d+)*["\s)])re");
  return absl::StrCat(">=", (*minimum)[1], is_old && IsAmong((*minimum)[2], "2 3") ? ",<4" : "");
}

std::vector<v1::ToolchainNeed> CmakeToolchains(const Tree& tree, const v1::Commands& commands) {
  const ToolchainUse use = UseOfToolchain(commands, "cmake|ctest");
  if (use != ToolchainUse::kYes) return {};
  ToolchainNeeds cmake("cmake", use);
  for (const Pin& pin : PinsOfVersionManagers(tree, {"cmake"})) cmake.Prefer(pin);
  cmake.Prefer({CmakeRange(tree), "CMakeLists.txt"});
  std::vector<v1::ToolchainNeed> needs = cmake.List();

  std::string text;
  for (const v1::Argv* argv : {&commands.install(), &commands.test(), &commands.build()}) {
    absl::StrAppend(&text, absl::StrJoin(argv->words(), " "), "\n");
  }
  if (absl::StrContains(text, "--preset"))
    absl::StrAppend(&text, TextOf(tree, "CMakePresets.json"));
  if (!HasMatch(text, R"(Ninja\b|\bninja\b)")) return needs;
  ToolchainNeeds ninja("ninja", use);
  for (const Pin& pin : PinsOfVersionManagers(tree, {"ninja"})) ninja.Prefer(pin);
  std::ranges::move(ninja.List(), std::back_inserter(needs));
  return needs;
}

const RegisterEcosystem kCmake({
    .kinds = {"CMake"},
    .test_programs = "^(cmake|ctest)$",
    .detect = DetectCmake,
    .install_needs = NeedsOfCmake,
    .set_up = SetUpCmake,
    .toolchains = CmakeToolchains,
    .detection_order = 70,
    .listing_order = 70,
    .extensions = {".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"},
    .import_keywords = {"include"},
    .dependency_paths = {"/_deps/"},
    .manifests = {"CMakeLists.txt"},
    .test_definition = R"((?m)^[ \t]*(\w*TEST(_F|_P|_CASE\w*)?|SCENARIO)\()",
    .install_serves = UsesOurBuildFolder,
});

}  // namespace

std::string CmakeCode(const Tree& tree) {
  std::string code;
  for (const auto& [path, file] : FilesMatching(tree, kCmakeFiles)) {
    code += WithoutCommentLines(file.content());
  }
  return code;
}

std::string CmakeBuildFolder(const Tree& tree) {
  const bool is_taken = tree.contains("build") || HasFolder(tree, "build");
  return is_taken ? "build-fixrunner" : "build";
}

Words CmakeConfigureCommand(const Tree& tree) {
  Words words = {"cmake", "-S", ".", "-B", CmakeBuildFolder(tree), "-G", "Unix Makefiles"};
  for (const std::string& option : OptionsForTests(tree)) words.push_back("-D" + option + "=ON");
  if (HasMatch(CmakeCode(tree), "(?i)FetchContent|CPMAddPackage")) {
    words.emplace_back("-DFETCHCONTENT_UPDATES_DISCONNECTED=ON");
  }
  return words;
}

Words CmakeTestCommand(const Tree& tree) {
  const std::string code = CmakeCode(tree);
  Words words = {"cmake", "--build", CmakeBuildFolder(tree), "--target"};
  // Configuring again finds a patch's new files, and its edits to those that CMake reads or copies.
  // But a download without a hash would be tried again, with no network.
  static const LazyRE2 kDownload = {R"((?i)\bfile\s*\(\s*DOWNLOAD\b[^)]*)", RE2::Latin1};
  const auto has_hash = [](const Captures& call) {
    return absl::StrContains(call[0], "EXPECTED_");
  };
  if (std::ranges::all_of(EveryMatch(code, *kDownload), has_hash)) {
    words.emplace_back("rebuild_cache");
  }
  std::ranges::move(TargetsToBuild(code), std::back_inserter(words));
  words.emplace_back("test");
  return words;
}

}  // namespace fixrunner::orchestrator
