// pytest. Ids are its own node ids, and results come from a plugin.

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/hook_events.h"
#include "orchestrator/ecosystems/python/source.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

class Pytest final : public Framework {
 public:
  bool Applies(const Project& project) const override { return HasFileEnding(project.tree, ".py"); }

  void Instrument(const Project& /*project*/, Probe& probe) const override {
    AddPythonHooks(probe);
    probe.AddHook("fixrunner_pytest.py");
  }

  std::unique_ptr<ReportReader> MakeReader(const Project& /*project*/, const Probe& /*probe*/,
                                           ReportBuilder& report) const override {
    return ReadHookEvents("pytest", report);
  }

  // A conftest.py that does not load keeps all tests under it from running.
  std::vector<std::string> FilesOf(const Project& project,
                                   const v1::TestResult& test) const override {
    constexpr size_t kMaxFiles = 20;
    if (BaseName(test.id()) != "conftest.py") return Framework::FilesOf(project, test);
    std::vector<std::string> paths;
    for (const auto& [path, file] : FilesUnder(project.tree, FolderOf(test.id()))) {
      const absl::string_view name = BaseName(path);
      const bool is_test = absl::StartsWith(name, "test_") || absl::EndsWith(name, "_test.py");
      if (is_test && paths.size() < kMaxFiles) paths.push_back(path);
    }
    return paths;
  }

  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    if (!absl::EndsWith(path, ".py")) return std::nullopt;
    return WithPythonControls(content, TestSetupMentions(project, " -k"), new_name);
  }
};

const Register<Pytest> kPytest("pytest");

}  // namespace
}  // namespace fixrunner::orchestrator
