#include "orchestrator/runs/harbor/task_files.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "orchestrator/runs/harbor/rewards.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

Change TaskFilesUnder(const Tree& task, absl::string_view folder) {
  const auto files = FilesUnder(task, folder);
  return {files.begin(), files.end()};
}

// However an editor has saved it.
void MakeRunnable(std::optional<File>& script) {
  if (!script || script->kind() == v1::FILE_KIND_SYMLINK) return;
  std::string text(absl::StripPrefix(script->content(), "\xEF\xBB\xBF"));
  if (text.substr(0, text.find('\n')).ends_with('\r')) absl::StrReplaceAll({{"\r\n", "\n"}}, &text);
  script = File(std::move(text), v1::FILE_KIND_EXECUTABLE);
}

}  // namespace

Change EnvironmentFiles(const Tree& task) {
  constexpr absl::string_view kFolder = "environment";
  Change files;
  for (const auto& [path, file] : FilesUnder(task, kFolder)) {
    files.emplace(path.substr(kFolder.size() + 1), file);
  }
  return files;
}

Change LogFolders() {
  // An upload makes a folder only for a file.
  return {{"logs/agent/.keep", File("")},
          {"logs/artifacts/.keep", File("")},
          {absl::StrCat(kVerifierLogs, "/.keep"), File("")}};
}

Change SolutionFiles(const Tree& task) {
  Change files = TaskFilesUnder(task, "solution");
  MakeRunnable(files["solution/solve.sh"]);
  return files;
}

Change VerifierFiles(const Tree& task, const Tree& of_image) {
  Change files = TaskFilesUnder(task, "tests");
  MakeRunnable(files["tests/test.sh"]);
  files.merge(TaskFilesUnder(of_image, "tests"));
  files.merge(LogFolders());
  // An upload deletes first.
  files["tests"] = files[kVerifierLogs] = std::nullopt;
  return files;
}

}  // namespace fixrunner::orchestrator
