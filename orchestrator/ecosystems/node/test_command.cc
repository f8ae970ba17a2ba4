#include "orchestrator/ecosystems/node/test_command.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/node/prior_builds.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

bool HasRealScript(const PackageJson& package, const std::string& name) {
  const std::string& script = package.Script(name);
  return !script.empty() && !absl::StrContains(script, "no test specified");
}

Words RunScript(const PackageManager& manager, const std::string& script) {
  // `bun test` is Bun's own runner.
  if (script == "test" && manager.program != "bun") return {manager.program, "test"};
  return {manager.program, "run", script};
}

Words RunBuild(const PackageManager& manager, const std::string& folder) {
  if (folder.empty()) return RunScript(manager, "build");
  if (manager.program == "npm") {
    return {"npm", "run", "build", folder.starts_with("..") ? "--prefix" : "--workspace", folder};
  }
  if (manager.program == "bun") return {"bun", "run", "--cwd", folder, "build"};
  return {manager.program, manager.program == "pnpm" ? "--dir" : "--cwd", folder, "run", "build"};
}

// Each of these goes on to the next member after a failure.
Words RunMembersTests(const PackageManager& manager, const std::vector<PackageJson>& members) {
  std::vector<const PackageJson*> tested;
  bool has_placeholder = false;
  for (const PackageJson& member : members) {
    if (HasRealScript(member, "test")) {
      tested.push_back(&member);
    } else {
      has_placeholder |= !member.Script("test").empty();
    }
  }
  if (tested.empty()) return {};
  const auto command = [&](Words start, const Words& all, const char* flag, const Words& end) {
    if (!has_placeholder) start.insert(start.end(), all.begin(), all.end());
    for (const PackageJson* member : has_placeholder ? tested : decltype(tested)()) {
      const bool by_name = start[0] == "yarn";
      start.insert(start.end(), {flag, by_name ? member->name() : "./" + member->folder()});
    }
    start.insert(start.end(), end.begin(), end.end());
    return start;
  };
  if (manager.program == "pnpm") {
    return command({"pnpm", "--no-bail"}, {"--recursive"}, "--filter", {"run", "test"});
  }
  if (manager.program == "bun")
    return command({"bun", "run"}, {"--filter", "*"}, "--filter", {"test"});
  if (manager.program == "yarn" && manager.major >= 4) {
    return command({"yarn", "workspaces", "foreach", "--all"}, {}, "--include", {"run", "test"});
  }
  // Earlier Yarn has no such command of its own.
  return command({"npm", "test"}, {"--workspaces", "--if-present"}, "--workspace", {});
}

std::string ShellText(const Words& words) {
  return absl::StrJoin(words, " ", [](std::string* text, const std::string& word) {
    const bool is_plain = HasMatch(word, R"(^[\w@./:=-]+$)");
    absl::StrAppend(
        text,
        is_plain ? word : absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}), "'"));
  });
}

bool IsAudit(absl::string_view command) {
  static const LazyRE2 kAudit = {
      R"(^(npx\s+(-\S+\s+)*)?((p?npm|yarn|bun)(@\S+)?\s+(npm\s+)?(audit|outdated)|)"
      R"(aud|audit-ci|auditjs|better-npm-audit|improved-yarn-audit|nsp|snyk)(\s[^;|&]*)?$)"};
  return HasMatch(absl::StripAsciiWhitespace(command), *kAudit);
}

Words StepsOf(const std::string& script) {
  return absl::StrSplit(script, "&&", absl::SkipWhitespace());
}

// Shell commands that do what running the script does, but for its audits.
Words WithoutAudits(const PackageJson& root, const PackageManager& manager, const std::string& name,
                    int depth = 0) {
  static const LazyRE2 kRun = {R"(^(?:p?npm|yarn|bun)\s+(?:(?:run|run-script|-\S+)\s+)*(\S+)$)"};
  constexpr int kMaxDepth = 4;
  const bool audits = std::ranges::any_of(root.ScriptsBehind({name}), [](const auto& script) {
    return std::ranges::any_of(StepsOf(script.second), IsAudit);
  });
  if (!audits || depth > kMaxDepth) return {ShellText(RunScript(manager, name))};
  Words steps;
  const auto add_script = [&](const std::string& other) {
    if (root.Script(other).empty()) return;
    const Words more = WithoutAudits(root, manager, other, depth + 1);
    steps.insert(steps.end(), more.begin(), more.end());
  };
  if (!manager.IsBerry()) add_script("pre" + name);
  for (const std::string& padded : StepsOf(root.Script(name))) {
    const absl::string_view step = absl::StripAsciiWhitespace(padded);
    const std::optional<Captures> run = FirstMatch(step, *kRun);
    if (run && !root.Script(std::string((*run)[1])).empty()) {
      add_script(std::string((*run)[1]));
    } else if (!IsAudit(step)) {
      steps.emplace_back(step);
    }
  }
  if (!manager.IsBerry()) add_script("post" + name);
  return steps;
}

std::string TestScriptOf(const PackageJson& root) {
  for (const char* name : {"test", "test:unit", "tests", "unit"}) {
    if (HasRealScript(root, name)) return name;
  }
  return "";
}

}  // namespace

Words NodeTestCommand(const Tree& tree, const PackageJson& root, const PackageManager& manager) {
  // The manager says what is wrong with it.
  if (!root.json().is_object()) return RunScript(manager, "test");
  const std::vector<PackageJson> members = WorkspaceMembers(tree, root);
  const std::string script = TestScriptOf(root);
  Words plain = script.empty() ? RunMembersTests(manager, members) : RunScript(manager, script);
  if (plain.empty() && manager.program == "bun" &&
      !FilesMatching(tree, R"(.*[._](test|spec)\.[cm]?[jt]sx?)").empty()) {
    plain = {"bun", "test"};
  }
  if (plain.empty()) return {};

  Words steps;
  for (const PackageJson* package : BuiltBeforeTests(tree, root, members)) {
    steps.push_back(ShellText(RunBuild(manager, package->folder())));
  }
  const Words tests =
      script.empty() ? Words{ShellText(plain)} : WithoutAudits(root, manager, script);
  if (tests.empty()) return {};
  steps.insert(steps.end(), tests.begin(), tests.end());
  if (steps == Words{ShellText(plain)}) return plain;
  return {"sh", "-c", absl::StrJoin(steps, " && ")};
}

void FitNodeMember(const WorkspaceMember& member, ProjectCommands& commands) {
  if (commands.test.empty()) return;
  const Tree& tree = member.workspace;
  const PackageJson root(tree);
  const std::vector<PackageJson> members = WorkspaceMembers(tree, root);
  const auto tested = std::ranges::find(members, member.folder, &PackageJson::folder);
  if (tested == members.end()) return;
  Words steps;
  for (const PackageJson* package : BuiltBeforeTestsOf(*tested, tree, root, members)) {
    const std::string way =
        std::filesystem::path("/" + package->folder()).lexically_relative("/" + member.directory);
    steps.push_back(ShellText(RunBuild(ManagerOf(tree, root), way)));
  }
  if (steps.empty()) return;
  steps.push_back(commands.test[0] == "sh" ? commands.test.back() : ShellText(commands.test));
  commands.test = {"sh", "-c", absl::StrJoin(steps, " && ")};
}

}  // namespace fixrunner::orchestrator
