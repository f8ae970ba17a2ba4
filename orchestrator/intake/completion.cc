#include "orchestrator/intake/completion.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/rules/run_request.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/ecosystems/folder_view.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/patches/file_diff.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

// A diff that cannot be read names nothing. Applying it says what is wrong.
std::vector<FileDiff> FilesNamedBy(absl::string_view diff) {
  absl::StatusOr<ParsedDiff> parsed = ParseDiff(diff);
  return parsed.ok() ? std::move(parsed->files) : std::vector<FileDiff>();
}

// A fix must not choose the suite that judges it by adding a file.
Words ExistingPathsNamedBy(absl::string_view diff, const Tree& source) {
  Words paths;
  for (const FileDiff& file : FilesNamedBy(diff)) {
    const std::string& name = file.old_name;
    const std::string unprefixed = name.substr(name.find('/') + 1);
    if (source.contains(name) || source.contains(unprefixed)) paths.push_back(name);
  }
  return paths;
}

Clues CluesOf(const Task& task, const Tree& source, const TaskDiffs& diffs) {
  const v1::RunRequest& request = task.request();
  const auto& test = request.commands().test().words();
  Clues clues{.test = {test.begin(), test.end()}};
  for (const auto* names : {&request.only(), &request.targets()}) {
    for (const std::string& name : *names) {
      const std::string path = TidyPath(name);
      clues.named_tests.emplace_back(PathUnder(request.directory(), path).value_or(path));
    }
  }
  Words& hidden = clues.changes.emplace_back();
  for (const FileDiff& file : FilesNamedBy(diffs.hidden_tests)) {
    hidden.push_back(file.new_name.empty() ? file.old_name : file.new_name);
  }
  clues.changes.push_back(ExistingPathsNamedBy(diffs.reference_fix, source));
  Words& offered = clues.changes.emplace_back(ExistingPathsNamedBy(request.patch(), source));
  for (const v1::Edit& edit : request.edits()) {
    if (source.contains(TidyPath(edit.path()))) offered.push_back(edit.path());
  }
  for (const v1::FileChunk& file : task.head_files()) {
    if (source.contains(file.path())) offered.push_back(file.path());
  }
  return clues;
}

void WarnOfOtherSuites(const std::vector<Words>& passed_over, Task& task) {
  if (passed_over.empty()) return;
  const auto quote = [](std::string* out, const Words& test) {
    *out += Quoted(absl::StrJoin(test, " "));
  };
  WarnOfSource(
      task,
      absl::StrCat("The source has more than one test suite, and the verdict says nothing of ",
                   absl::StrJoin(passed_over, " or ", quote), ". ", HowToReplace("test")));
}

// A settings file that only spells a detected command out loses nothing by it.
v1::Commands CommandsThatCountAsGiven(const Task& task, const v1::Commands& detected) {
  const v1::Commands& asked = task.given().commands();
  v1::Commands given = task.request().commands();
  const auto same = [](const v1::Argv& one, const v1::Argv& other) {
    return std::ranges::equal(one.words(), other.words());
  };
  if (!asked.has_install() && same(given.install(), detected.install())) given.clear_install();
  if (!asked.has_test() && same(given.test(), detected.test())) given.clear_test();
  if (!asked.has_build() && same(given.build(), detected.build())) given.clear_build();
  return given;
}

absl::Status FindDirectory(v1::RunRequest& request, const Tree& source) {
  constexpr size_t kFoldersListed = 20;
  // Commands that were given are meant for the root.
  const v1::Commands& given = request.commands();
  if (given.has_test() || !given.install().words().empty() || !given.build().words().empty()) {
    return absl::OkStatus();
  }
  const Words folders = ProjectsInPlaceOfRoot(source);
  if (folders.size() == 1) request.set_directory(ToValidUtf8(folders.front()));
  if (folders.size() <= 1) return absl::OkStatus();
  const auto quote = [](std::string* out, const std::string& folder) { *out += Quoted(folder); };
  return Invalid(
      "no test command was found at the root of the source, and ", folders.size(),
      " projects below it have tests: ",
      absl::StrJoin(absl::MakeConstSpan(folders).subspan(0, kFoldersListed), ", ", quote),
      folders.size() > kFoldersListed ? " and more" : "", ". Choose one with --directory, or in ",
      kProjectFileName, ": directory = ", Quoted(folders.front()));
}

absl::Status SettleDirectory(v1::RunRequest& request, const Tree& source) {
  request.set_directory(TidyPath(request.directory()));
  const std::string& directory = request.directory();
  if (directory.empty()) return absl::OkStatus();
  if (!HasFolder(source, directory)) {
    return Invalid("the directory ", Quoted(directory), " is no folder of the source",
                   source.contains(directory) ? ", but a file or a symlink" : "");
  }
  // Users name it from the directory as often as from the root.
  const std::string junit = TidyPath(request.junit());
  if (!junit.empty() && !PathUnder(directory, junit)) request.set_junit(PathIn(directory, junit));
  return absl::OkStatus();
}

void FillCommands(v1::Commands& commands, const v1::Commands& known) {
  if (!commands.has_install()) *commands.mutable_install() = known.install();
  if (!commands.has_test()) *commands.mutable_test() = known.test();
  if (!commands.has_build()) *commands.mutable_build() = known.build();
}

absl::Status TakeCommands(v1::RunRequest& request, const v1::Commands& known) {
  FillCommands(*request.mutable_commands(), known);
  if (!request.commands().test().words().empty()) return absl::OkStatus();
  return Invalid("no test command was found ",
                 request.directory().empty() ? "at the root of the source"
                                             : "in " + Quoted(request.directory()),
                 " (", RecognisedKinds(),
                 " projects are recognised); give one with --test, as commands.test, or in ",
                 kProjectFileName, R"(: test = "COMMAND")");
}

}  // namespace

absl::StatusOr<v1::Commands> CompleteFromSource(Task& task, const Tree& source,
                                                const TaskDiffs& diffs) {
  v1::RunRequest& request = *task.mutable_request();
  if (request.directory().empty()) RETURN_IF_ERROR(FindDirectory(request, source));
  RETURN_IF_ERROR(SettleDirectory(request, source));
  const DetectedProject detected =
      DetectProject(source, request.directory(), CluesOf(task, source, diffs));
  if (!request.commands().has_test()) WarnOfOtherSuites(detected.passed_over, task);
  v1::Commands given = CommandsThatCountAsGiven(task, detected.commands);
  task.set_install_detected(!given.has_install());
  task.set_build_detected(!given.has_build());
  RETURN_IF_ERROR(TakeCommands(request, detected.commands));
  return given;
}

v1::Commands CommandsOfHead(const Task& task, const v1::Commands& given, const Tree& head) {
  const v1::RunRequest& request = task.request();
  const Clues by_base = CluesOf(task, head, {});
  Clues clues = by_base;
  if (!given.has_test()) clues.test.clear();
  DetectedProject detected = DetectProject(head, request.directory(), clues);
  // A change must not choose the suite that judges it.
  if (!detected.passed_over.empty()) detected = DetectProject(head, request.directory(), by_base);
  v1::Commands commands = given;
  FillCommands(commands, detected.commands);
  return commands.test().words().empty() ? request.commands() : commands;
}

void WarnOfSource(Task& task, absl::string_view sentence) {
  if (sentence.empty()) return;
  absl::StrAppend(task.mutable_source_warning(), task.source_warning().empty() ? "" : " ",
                  sentence);
}

absl::Status CompleteFromCommands(Task& task, const Tree& source, const v1::Commands& known) {
  RETURN_IF_ERROR(SettleDirectory(*task.mutable_request(), source));
  return TakeCommands(*task.mutable_request(), known);
}

}  // namespace fixrunner::orchestrator
