// What is protected in every project, whatever its language.

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/framework.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

bool IsProgram(absl::string_view word, const RE2& program) {
  if (word.front() != '-') word = BaseName(word);
  return RE2::FullMatch({word.data(), word.size()}, program);
}

// Finds the files that a command runs, as against those that it only reads: in
// `sh check.sh data.txt`, the first. It follows a shell's `-c` and the recipes of make's targets.
class ScriptFinder {
 public:
  ScriptFinder(const Tree& tree, std::vector<std::string>& globs) : tree_(tree), globs_(globs) {}

  void Scan(absl::string_view line, bool follow_make = true) {
    for (const absl::string_view simple : absl::StrSplit(line, absl::ByAnyChar(";&|()\n"))) {
      const Words words = absl::StrSplit(simple, absl::ByAnyChar(" \t'\"@"), absl::SkipEmpty());
      ScanWords(words);
      if (follow_make) ScanMake(words);
    }
  }

 private:
  using Words = std::vector<absl::string_view>;

  void ScanWords(const Words& words) {
    static const LazyRE2 kLauncher = {
        R"((ba|da|k|z)?sh|env|exec|timeout|source|node|tsx|ts-node|bun|python[0-9.]*|ruby|perl|php|lua)"};
    static const LazyRE2 kNoProgram = {R"(-.*|.*=.*|[0-9.]+[smh]?|pipefail)"};
    static const LazyRE2 kOnlyChecks = {"--check|-n|-l"};
    bool expects_program = true;
    absl::string_view previous;
    for (const absl::string_view word : words) {
      if (previous == "cd") folder_ = (folder_ / std::string(word)).lexically_normal();
      if (expects_program && previous == "-m")
        Protect(absl::StrReplaceAll(word, {{".", "/"}}) + ".py");
      if (expects_program) Protect(std::string(word));
      expects_program =
          IsProgram(word, *kLauncher) ||
          (expects_program && IsProgram(word, *kNoProgram) && !IsProgram(word, *kOnlyChecks));
      previous = word;
    }
  }

  void ScanMake(const Words& words) {
    static const LazyRE2 kBuildTool = {"g?make|just|rake"};
    const auto make =
        std::ranges::find_if(words, [](auto word) { return IsProgram(word, *kBuildTool); });
    if (make == words.end()) return;
    globs_.emplace_back("{GNUmakefile,[Mm]akefile,*.mk,[Jj]ustfile,Rakefile}");
    const File* makefile = FindFile(tree_, (folder_ / "Makefile").native());
    if (makefile == nullptr) return;
    bool in_recipe = false;
    for (const absl::string_view line : absl::StrSplit(makefile->content(), '\n')) {
      if (!absl::StartsWith(line, "\t")) {
        in_recipe = std::find(make + 1, words.end(), line.substr(0, line.find(':'))) != words.end();
      } else if (in_recipe) {
        ScriptFinder(*this).Scan(line, /*follow_make=*/false);
      }
    }
  }

  void Protect(const std::string& relative) {
    const std::string path = (folder_ / relative).lexically_normal();
    if (tree_.contains(path)) globs_.push_back(GlobOfPath(path));
  }

  const Tree& tree_;
  std::vector<std::string>& globs_;
  std::filesystem::path folder_;
};

class AnyProject final : public Framework {
 public:
  bool Applies(const Project& /*project*/) const override { return true; }

  SettingsGlobs Settings(const Project& project) const override {
    SettingsGlobs globs{.dependencies = {"node_modules"}};
    const v1::Commands& commands = project.commands;
    for (const v1::Argv* argv : {&commands.install(), &commands.test(), &commands.build()}) {
      ScriptFinder(project.tree, argv == &commands.test() ? globs.runner : globs.dependencies)
          .Scan(absl::StrJoin(argv->words(), " "));
    }
    return globs;
  }
};

const Register<AnyProject> kAnyProject("any project");

}  // namespace
}  // namespace fixrunner::orchestrator
