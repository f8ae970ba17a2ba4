// What is protected in every project, whatever its language.

#include <re2/re2.h>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "orchestrator/frameworks/core/framework.h"
#include "orchestrator/frameworks/core/glob.h"

namespace fixrunner {
namespace {

bool Is(absl::string_view word, const RE2& program) {
  word = word.substr(word.rfind('/') + 1);
  return RE2::FullMatch({word.data(), word.size()}, program);
}

// The files that a command runs, as against those that it only reads: in `sh check.sh data.txt`,
// the first. The text of a shell's `-c` is read the same way.
void AddScripts(const v1::Argv& command, const Tree& tree, std::vector<std::string>& globs) {
  static const LazyRE2 kInterpreter = {
      R"((ba|da|k|z)?sh|env|exec|source|\.|node|tsx|ts-node|bun|python[0-9.]*|ruby|perl|php|lua)"};
  static const LazyRE2 kTaskRunner = {"g?make|just|rake"};
  const std::string line = absl::StrJoin(command.words(), " ");
  for (const absl::string_view simple : absl::StrSplit(line, absl::ByAnyChar(";&|()\n"))) {
    for (const absl::string_view word :
         absl::StrSplit(simple, absl::ByAnyChar(" \t'\""), absl::SkipEmpty())) {
      const absl::string_view path = absl::StripPrefix(word, "./");
      if (tree.contains(path)) globs.push_back(GlobOfPath(path));
      if (Is(word, *kTaskRunner))
        globs.emplace_back("{GNUmakefile,[Mm]akefile,*.mk,[Jj]ustfile,Rakefile}");
      const bool is_option = absl::StartsWith(word, "-") || absl::StrContains(word, '=');
      if (!is_option && !Is(word, *kInterpreter)) break;
    }
  }
}

class AnyProject final : public Framework {
 public:
  bool Applies(const Project& /*project*/) const override { return true; }

  std::vector<std::string> ProtectedGlobs(const Project& project) const override {
    std::vector<std::string> globs = {
        "{test,tests,__tests__,__snapshots__,__mocks__,__fixtures__,testdata}", "node_modules"};
    AddScripts(project.commands.test(), project.tree, globs);
    AddScripts(project.commands.build(), project.tree, globs);
    return globs;
  }
};

const Register<AnyProject> kRegistered("any project");

}  // namespace
}  // namespace fixrunner
