#include "orchestrator/ecosystems/framework.h"

#include "absl/strings/str_cat.h"

namespace fixrunner::orchestrator {
namespace {

auto& Registry() {
  static auto& registry = *new std::map<std::string, std::unique_ptr<const Framework>>;
  return registry;
}

}  // namespace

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
  Registry().emplace(name, std::move(framework));
}

std::vector<const Framework*> FrameworksOf(const Project& project) {
  std::vector<const Framework*> frameworks;
  for (const auto& [name, framework] : Registry()) {
    if (framework->Applies(project)) frameworks.push_back(framework.get());
  }
  return frameworks;
}

}  // namespace fixrunner::orchestrator
