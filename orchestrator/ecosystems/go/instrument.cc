#include "orchestrator/ecosystems/go/instrument.h"

#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/go/source.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// The top-level tests that are wanted, by folder.
std::map<std::string, std::set<std::string>> SelectedTests(const Tree& tree,
                                                           const TestSelection& selection) {
  std::map<std::string, std::set<std::string>> tests;
  const std::set<absl::string_view> files(selection.files.begin(), selection.files.end());
  std::set<absl::string_view> folders;
  for (const absl::string_view file : files) folders.insert(FolderOf(file));
  for (const absl::string_view folder : folders) {
    for (const auto& [name, file] : GoTestFiles(tree, folder)) {
      if (files.contains(file)) tests[std::string(folder)].insert(name);
    }
  }
  for (const std::string& id : selection.ids) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(id, absl::MaxSplits("::", 1));
    const absl::string_view name = parts.second.substr(0, parts.second.find('/'));
    if (const std::optional<std::string> folder = GoFolderOf(tree, parts.first)) {
      tests[*folder].insert(name.empty() ? ".*" : RE2::QuoteMeta(std::string(name)));
    }
  }
  return tests;
}

std::string SelectionFile(const Tree& tree, const Probe& probe) {
  // Linux limits one argument to 128 KiB.
  constexpr size_t kMaxPatternBytes = 100'000;
  std::string text;
  for (auto& [folder, names] : SelectedTests(tree, probe.selection)) {
    // A control's name follows that of a real test, with a capital.
    for (const std::string& control : probe.selection.controls)
      names.insert(".*" + control.substr(1));
    const std::string pattern = absl::StrCat("^(", absl::StrJoin(names, "|"), ")$");
    absl::StrAppend(&text, absl::StripSuffix(PathIn(probe.repo_path, folder), "/"), "\t",
                    pattern.size() > kMaxPatternBytes ? "." : pattern, "\n");
  }
  return text;
}

// Asked of the unpatched source, so that no patch can have its tests judged by exit codes.
bool RedirectsStandardOutput(const Tree& tree) {
  static const LazyRE2 kRedirect = {R"(\bos\.Stdout(, *[\w.]+)* *=[^=]|\.Dup[23]\()", RE2::Latin1};
  return std::ranges::any_of(tree, [](const auto& file) {
    return file.first.ends_with(".go") && !file.first.starts_with("vendor/") &&
           HasMatch(file.second.content(), *kRedirect);
  });
}

}  // namespace

void InstrumentGo(const Project& project, Probe& probe) {
  const std::string hook = probe.AddHook("go_test.sh");
  probe.environment["FIXRUNNER_GO_HOOKS"] = std::string(FolderOf(hook));
  probe.home_files.emplace(".local/bin/go",
                           File(HookText("go_shim.sh"), v1::FILE_KIND_EXECUTABLE, nullptr));
  // The command may go past the stand-in.
  if (TestSetupMentions(project, "bin/go ") || TestSetupMentions(project, "go/bin:")) {
    probe.environment["FIXRUNNER_GO_FLAGS"] = probe.environment["GOFLAGS"];
    probe.Append("GOFLAGS", absl::StrContains(hook, ' ') ? absl::StrCat("\"-exec='", hook, "'\"")
                                                         : "-exec=" + hook);
  }
  if (!probe.selection.empty()) {
    probe.files.emplace("hooks/go-selection", File(SelectionFile(project.tree, probe)));
  }
  if (RedirectsStandardOutput(project.tree)) probe.files.emplace("hooks/go-silenced", File(""));
}

}  // namespace fixrunner::orchestrator
