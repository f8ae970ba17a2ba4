// CTest, and the cases of GoogleTest, Catch2 and doctest where it discovers them.

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/cmake/ctest_reader.h"
#include "orchestrator/ecosystems/cmake/project.h"
#include "orchestrator/ecosystems/cmake/source.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/ecosystems/pin_files.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

bool IsCommand(const v1::Argv& argv, const Words& words) {
  return std::ranges::equal(argv.words(), words);
}

bool RunsCtest(const Project& project) {
  if (!HasFileEnding(project.tree, "CMakeLists.txt")) return false;
  const ToolchainUse use = UseOfToolchain(project.commands, "cmake|ctest");
  // A script or a Makefile may start it.
  return use == ToolchainUse::kYes ||
         (use == ToolchainUse::kUnknown &&
          (TestSetupMentions(project, "ctest") || TestSetupMentions(project, "cmake")));
}

// For `ctest -R`. Empty: every test must run.
std::string SelectionPattern(const Tree& tree, const TestSelection& selection) {
  constexpr size_t kMaxPatternBytes = 8000;
  if (selection.empty()) return "";
  const CtestSources sources(tree);
  std::set<std::string> parts(selection.ids.begin(), selection.ids.end());
  for (const std::string& path : selection.files) {
    if (!IsCOrCppFile(path)) continue;
    const std::vector<CppCase> cases = CppCasesOf(TextOf(tree, path));
    const absl::string_view stem = BaseName(path).substr(0, BaseName(path).rfind('.'));
    if (sources.FileOf(stem) == path) parts.emplace(stem);
    if (!sources.Discovers(cases)) continue;
    // The number of a suite's type may stand before the dot.
    for (const CppCase& one : cases) {
      parts.insert(one.is_gtest ? one.name.substr(one.name.find('.')) : one.name);
    }
  }
  if (parts.empty()) return "";
  parts.insert(selection.controls.begin(), selection.controls.end());
  std::string pattern;
  for (const std::string& part : parts) {
    if (!pattern.empty()) pattern += '|';
    for (const char letter : part) {
      if (absl::StrContains("^$.[]|()?+*\\", letter)) pattern += '\\';
      pattern += letter;
    }
  }
  return pattern.size() > kMaxPatternBytes ? "" : pattern;
}

std::string ShellText(const Words& words) {
  return absl::StrJoin(words, " ", [](std::string* text, const std::string& word) {
    absl::StrAppend(text,
                    HasMatch(word, R"(^[\w./=-]+$)")
                        ? word
                        : absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}), "'"));
  });
}

class Ctest final : public Framework {
 public:
  bool Applies(const Project& project) const override {
    const auto is_c = [](const auto& entry) { return IsCOrCppFile(entry.first); };
    return RunsCtest(project) ||
           (!project.junit.empty() && std::ranges::any_of(project.tree, is_c));
  }

  void Instrument(const Project& project, Probe& probe) const override {
    if (probe.argv.empty() || !RunsCtest(project)) return;
    const Tree& tree = project.tree;
    const std::string folder = CmakeBuildFolder(tree);
    const std::string pattern = SelectionPattern(tree, probe.selection);
    const Words configure = CmakeConfigureCommand(tree);
    const bool is_configured_by_us = IsCommand(project.commands.install(), configure);
    Words build = CmakeTestCommand(tree);
    const bool is_ours = probe.argv == build;
    const bool is_ctest = BaseName(probe.argv.front()) == "ctest";
    build.pop_back();

    std::string before;
    // A build folder names its sources by their absolute paths.
    if (is_configured_by_us && probe.has_moved) {
      before = absl::StrCat("rm -rf ", folder, " && ", ShellText(configure), " && ");
    }
    // CTest compiles nothing, so it would test the programs of the unpatched source.
    if (is_configured_by_us && !HasMatch(absl::StrJoin(probe.argv, " "), R"(--build\b|\bmake\b)")) {
      absl::StrAppend(&before, ShellText(build), " && ");
    }
    if (is_ours && !pattern.empty()) {
      absl::StrAppend(&before, ShellText(build), " && cd ", folder, " && ");
      probe.argv = {"ctest", "-R", pattern};
    } else if (is_ctest && !pattern.empty() &&
               !HasMatch(absl::StrJoin(probe.argv, " "), " (-R|--tests-regex|--build-and-test)")) {
      probe.argv.insert(probe.argv.end(), {"-R", pattern});
    }
    if (!before.empty()) probe.argv = {"sh", "-c", before + ShellText(probe.argv)};
  }

  bool IsReport(const Project& project, absl::string_view path) const override {
    return project.junit.empty() && absl::EndsWith(path, kCtestLog);
  }

  std::unique_ptr<ReportReader> MakeReader(const Project& project, const Probe& /*probe*/,
                                           ReportBuilder& report) const override {
    return project.junit.empty() ? MakeCtestReader(project.tree, report) : nullptr;
  }

  std::vector<std::string> ProtectedGlobs(const Project& project) const override {
    std::vector<std::string> globs = {
        "{CMakeCache.txt,CMakeFiles,DartConfiguration.tcl,unittest,unittests}",
        "{*_test,*_tests,*-test,*.test,*_unittest,test_*,test,tests}.{c,cc,cpp,cxx}",
        // The headers of test frameworks, whether they are the project's copies or would hide the
        // machine's.
        "{catch.hpp,catch_amalgamated.*,doctest.h,cassert}",
        GlobOfPath(CmakeBuildFolder(project.tree))};
    const std::string root(TextOf(project.tree, "CMakeLists.txt"));
    if (!HasMatch(root, R"((?i)\bproject\s*\(\s*(googletest|catch2|doctest))")) {
      globs.emplace_back("{gtest,gmock,catch2,doctest}");
    }
    if (!HasFileEnding(project.tree, "assert.h")) globs.emplace_back("assert.h");
    return globs;
  }

  SettingsGlobs Settings(const Project& /*project*/) const override {
    return {.dependencies = {"{CMakeLists.txt,CMakePresets.json,CMakeUserPresets.json}",
                             "{*.cmake,*.cmake.in,meson.build}"}};
  }

  bool HasInlineTests(absl::string_view path, absl::string_view content) const override {
    return IsCOrCppFile(path) && !IsNamedForTests(path) && !CppCasesOf(content).empty();
  }

  std::optional<std::string> RestoreInlineTests(absl::string_view path, absl::string_view original,
                                                absl::string_view patched) const override {
    return IsCOrCppFile(path) ? RestoreCppCases(original, patched) : std::nullopt;
  }

  // Where CTest knows only the program, a control would fail the very test that it is to check.
  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    if (!IsCOrCppFile(path) || absl::StrContains(BaseName(path), ".h")) return std::nullopt;
    const std::vector<CppCase> cases = CppCasesOf(content);
    if (!CtestSources(project.tree).Discovers(cases)) return std::nullopt;
    return WithCppControls(content, cases.front().is_gtest, new_name);
  }
};

const Register<Ctest> kCtest("ctest");

}  // namespace
}  // namespace fixrunner::orchestrator
