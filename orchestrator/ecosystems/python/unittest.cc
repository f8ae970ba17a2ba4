// Python's unittest, where pytest does not run it. Ids are its own: `module.Class.test_name`. It
// shares pytest's controls.

#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/hook_events.h"
#include "orchestrator/ecosystems/python/source.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

class Unittest final : public Framework {
 public:
  // Not for another language's tests, whose subject may well be a program that uses unittest.
  bool Applies(const Project& project) const override {
    if (!HasFileEnding(project.tree, ".py")) return false;
    return std::ranges::any_of(std::array{"python", "unittest", ".py", "django", "nose2"},
                               [&](const char* word) { return TestSetupMentions(project, word); });
  }

  void Instrument(const Project& /*project*/, Probe& probe) const override {
    AddPythonHooks(probe);
    probe.AddHook("fixrunner_unittest.py");
  }

  std::unique_ptr<ReportReader> MakeReader(const Project& /*project*/, const Probe& /*probe*/,
                                           ReportBuilder& report) const override {
    return ReadHookEvents("unittest", report);
  }

  // A module that does not import is known only by its name.
  std::vector<std::string> FilesOf(const Project& project,
                                   const v1::TestResult& test) const override {
    const std::string module = absl::StrReplaceAll(test.id(), {{".", "/"}}) + ".py";
    for (const char* folder : {"", "tests/", "test/"}) {
      if (project.tree.contains(folder + module)) return {folder + module};
    }
    return Framework::FilesOf(project, test);
  }
};

const Register<Unittest> kUnittest("unittest");

}  // namespace
}  // namespace fixrunner::orchestrator
