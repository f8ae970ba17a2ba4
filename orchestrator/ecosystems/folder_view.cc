#include "orchestrator/ecosystems/folder_view.h"

#include <filesystem>

#include "absl/strings/strip.h"
#include "api/rules/run_request.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {

std::optional<absl::string_view> PathUnder(absl::string_view folder, absl::string_view path) {
  if (folder.empty()) return path;
  if (absl::ConsumePrefix(&path, folder) && absl::ConsumePrefix(&path, "/")) return path;
  return std::nullopt;
}

FolderView::FolderView(const Project& whole, std::string folder)
    : source_(whole.tree),
      folder_(std::move(folder)),
      tree_(folder_.empty() ? Tree() : SeenFrom(folder_, whole.tree)),
      project_{folder_.empty() ? whole.tree : tree_, whole.commands,
               std::string(PathUnder(folder_, whole.junit).value_or(""))} {}

std::string FolderView::NameOfTests(const std::string& name, const std::string& directory) const {
  const auto exists = [&](const std::string& path) {
    return source_.contains(path) || HasFolder(source_, path);
  };
  const std::string path = TidyPath(name);
  if (exists(PathIn(directory, path))) return PathIn(directory, path);
  // An id such as `a.test.js > adds` starts at the folder. Where pytest's start is up to pytest.
  const std::string file = name.substr(0, name.find(" > "));
  if (source_.contains(PathIn(directory, TidyPath(file)))) {
    const std::string id = PathIn(directory, TidyPath(file)) + name.substr(file.size());
    return std::string(PathUnder(folder_, id).value_or(id));
  }
  // Where the folder has one of its own name, an id may rightly begin so.
  if (exists(path) || exists(PathIn(folder_, folder_))) return name;
  return std::string(PathUnder(folder_, name).value_or(name));
}

TestSelection FolderView::Inward(TestSelection selection) const {
  for (std::string& path : selection.files) {
    path = std::string(PathUnder(folder_, path).value_or(path));
  }
  return selection;
}

v1::TestResult FolderView::Inward(v1::TestResult test) const {
  test.set_file(std::string(PathUnder(folder_, test.file()).value_or("")));
  return test;
}

void FolderView::MoveOutward(TestReport& report) const {
  if (folder_.empty()) return;
  for (v1::TestResult& test : report.tests) {
    if (test.file().empty()) continue;
    test.set_file(std::filesystem::path(PathIn(folder_, test.file())).lexically_normal());
  }
}

}  // namespace fixrunner::orchestrator
