#include "orchestrator/ecosystems/framework.h"

#include "absl/strings/str_cat.h"

namespace fixrunner::orchestrator {
namespace {

auto& RegisteredFrameworks() {
  static auto& registry = *new std::map<std::string, std::unique_ptr<const Framework>>;
  return registry;
}

class FileReader final : public ReportReader {
 public:
  explicit FileReader(std::function<void(const ReportFiles&)> read) : read_(std::move(read)) {}
  void Finish(const ReportFiles& files) override { read_(files); }

 private:
  const std::function<void(const ReportFiles&)> read_;
};

}  // namespace

std::unique_ptr<ReportReader> ReadAtEnd(std::function<void(const ReportFiles&)> read) {
  return std::make_unique<FileReader>(std::move(read));
}

std::string Probe::AddHook(const std::string& name) {
  files.insert_or_assign("hooks/" + name, File(HookText(name), v1::FILE_KIND_EXECUTABLE, nullptr));
  return scratch_path + "/hooks/" + name;
}

void Probe::Append(const std::string& variable, absl::string_view item, char separator) {
  std::string& list = environment[variable];
  if (!list.empty()) list += separator;
  absl::StrAppend(&list, item);
}

std::vector<std::string> Framework::FilesOf(const Project& project,
                                            const v1::TestResult& test) const {
  if (!project.tree.contains(test.file())) return {};
  return {test.file()};
}

void AddFramework(absl::string_view name, std::unique_ptr<const Framework> framework) {
  RegisteredFrameworks().emplace(name, std::move(framework));
}

std::vector<const Framework*> FrameworksOf(const Project& project) {
  std::vector<const Framework*> frameworks;
  for (const auto& [name, framework] : RegisteredFrameworks()) {
    if (framework->Applies(project)) frameworks.push_back(framework.get());
  }
  return frameworks;
}

}  // namespace fixrunner::orchestrator
