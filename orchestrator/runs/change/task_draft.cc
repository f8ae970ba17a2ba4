#include "orchestrator/runs/change/task_draft.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "api/rules/run_request.h"
#include "common/text.h"
#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/runs/change/split_change.h"
#include "orchestrator/runs/hunks/source_hunks.h"
#include "orchestrator/runs/installer.h"

namespace fixrunner::orchestrator {
namespace {

int CountLinesOfCode(const CodeText& code, int begin, int end) {
  int lines = 0;
  for (int line = begin; line < end; ++line) {
    lines += absl::StripAsciiWhitespace(code.Mask(line, line + 1)).empty() ? 0 : 1;
  }
  return lines;
}

// The lines that hunks add, without their comments.
struct AddedCode {
  void Add(const SourceHunk& hunk) {
    const CodeText& code = hunk.file->after;
    absl::StrAppend(&masked, code.Mask(hunk.lines.new_begin, hunk.lines.new_end), "\n");
    absl::StrAppend(&with_strings, code.Code(hunk.lines.new_begin, hunk.lines.new_end), "\n");
  }

  std::string masked;
  std::string with_strings;
};

Names NamesCaptured(absl::string_view text, const RE2& pattern) {
  Names names;
  for (const Captures& found : EveryMatch(text, pattern)) {
    names.merge(NamesIn(absl::StrCat(found[1], " ", found[2])));
  }
  return names;
}

// Less those that it only imports, or takes from another module or object.
Names NamesBroughtBy(std::string fix) {
  static const LazyRE2 kImport = {R"((?m)^[ \t]*(import|from|use|using|#include)\b.*)",
                                  RE2::Latin1};
  static const LazyRE2 kOwnMember = {R"(\b(self|this|cls|exports|prototype)\.)", RE2::Latin1};
  static const LazyRE2 kAssignedMember = {R"(\.(\w+[ \t]*=[^=]))", RE2::Latin1};
  static const LazyRE2 kOtherMember = {R"((\.|::)\w+)", RE2::Latin1};
  RE2::GlobalReplace(&fix, *kImport, "");
  RE2::GlobalReplace(&fix, *kOwnMember, " ");
  RE2::GlobalReplace(&fix, *kAssignedMember, " \\1");
  RE2::GlobalReplace(&fix, *kOtherMember, "");
  return NamesIn(fix);
}

// Less their own variables and helpers.
Names NamesNeededBy(const std::string& tests) {
  static const LazyRE2 kDeclared = {
      R"((?m)\b(?:def|func|fn|function|class|const|let|var|type|for|as) +(?:mut +)?(\w+(?:, \w+)*))"
      R"(|^[ \t]*(\w+(?:, \w+)*) :?= )",
      RE2::Latin1};
  static const LazyRE2 kMember = {R"((?:\.|::)(\w+))", RE2::Latin1};
  const Names declared = NamesCaptured(tests, *kDeclared);
  Names needed = NamesIn(tests);
  std::erase_if(needed, [&](const std::string& name) { return declared.contains(name); });
  needed.merge(NamesCaptured(tests, *kMember));
  return needed;
}

Names NewNames(const Tree& base, const AddedCode& fix, const AddedCode& tests,
               const v1::TaskDraft& draft) {
  const Names brought = NamesBroughtBy(fix.masked);
  Names names = NamesNeededBy(tests.masked);
  std::erase_if(names, [&](const std::string& name) { return !brought.contains(name); });
  const Names mentioned = NamesIn(tests.with_strings);
  for (const std::string& path : draft.added_files()) {
    const absl::string_view stem = BaseName(path).substr(0, BaseName(path).find('.'));
    if (mentioned.contains(stem)) names.emplace(stem);
  }
  for (const auto& [path, file] : base) {
    const auto may_hold = [&](const std::string& name) {
      return absl::StrContains(path, name) || absl::StrContains(file.content(), name);
    };
    if (std::ranges::none_of(names, may_hold)) continue;
    const Names known = NamesIn(absl::StrCat(path, " ", file.content()));
    std::erase_if(names, [&](const std::string& name) { return known.contains(name); });
  }
  return names;
}

void DescribeInstall(const Task& task, const Tree& base, v1::TaskDraft& draft) {
  v1::RunRequest run = task.request();
  const std::string key = FirstSnapshotKey(base, "", run);
  run.set_as_of("1970-01-02");
  draft.set_is_dated(key != FirstSnapshotKey(base, "", run));

  const InstallPlan plan = PlanInstall(base, run.commands().install(), run);
  const bool compiles = task.install_detected() && !plan.precompile.words().empty();
  if (plan.builds_from_sources || (plan.inputs != base && !compiles)) return;
  for (const auto& [path, file] : plan.manifests) {
    if (!file.content().empty()) draft.add_install_inputs(ToValidUtf8(path));
  }
}

}  // namespace

v1::TaskDraft DraftOfChange(const Task& task, const Tree& base, const Tree& head) {
  const v1::RunRequest& request = task.request();
  const std::string junit = TidyPath(request.junit());
  const Project before{base, request.commands(), junit};
  const Project after{head, task.has_head_commands() ? task.head_commands() : request.commands(),
                      junit};
  const Protection of_base(before, request, {});
  const Protection of_head(after, request, {});
  const SplitChange split = Split(base, of_base, head, of_head);

  v1::TaskDraft draft;
  for (const std::string& path : split.tests) {
    if (PathUnder(request.directory(), path)) draft.add_test_files(ToValidUtf8(path));
  }
  for (const std::string& path : split.settings) {
    if (of_head.RoleOf(path) == Role::kDependencies) draft.add_manifests(ToValidUtf8(path));
  }
  AddedCode fix;
  int lines = 0;
  const EditedFile* last = nullptr;
  for (const SourceHunk& hunk : HunksBetween(split.old_source, head)) {
    if (!hunk.changes_code) continue;
    const EditedFile& file = *hunk.file;
    if (std::exchange(last, &file) != &file) {
      draft.add_code_files(ToValidUtf8(file.path));
      if (file.old_file == nullptr) draft.add_added_files(ToValidUtf8(file.path));
    }
    fix.Add(hunk);
    lines += CountLinesOfCode(file.before, hunk.lines.old_begin, hunk.lines.old_end) +
             CountLinesOfCode(file.after, hunk.lines.new_begin, hunk.lines.new_end);
  }
  if (draft.code_files().empty() || draft.test_files().empty()) return draft;

  draft.set_fix_lines(lines);
  Change reference = ChangeBetween(base, split.old_tests);
  std::erase_if(reference, [&](const auto& edit) { return !split.sources.contains(edit.first); });
  draft.set_reference_patch(FormatDiff(base, reference));
  draft.set_test_patch(FormatDiff(base, ChangeBetween(base, split.old_source)));
  AddedCode tests;
  for (const SourceHunk& hunk : HunksBetween(base, split.old_source)) {
    if (hunk.changes_code && split.tests.contains(hunk.file->path)) tests.Add(hunk);
  }
  for (const std::string& name : NewNames(base, fix, tests, draft)) {
    draft.add_new_names(ToValidUtf8(name));
  }
  DescribeInstall(task, base, draft);
  return draft;
}

}  // namespace fixrunner::orchestrator
