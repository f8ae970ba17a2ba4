// SymPy's own runner, behind `bin/test`. Ids and controls are those that pytest would have.

#include "orchestrator/ecosystems/hook_events.h"
#include "orchestrator/ecosystems/python/source.h"

namespace fixrunner::orchestrator {
namespace {

class Sympy final : public Framework {
 public:
  bool Applies(const Project& project) const override { return HasSympyRunner(project.tree); }

  void Instrument(const Project& /*project*/, Probe& probe) const override {
    AddPythonHooks(probe);
    probe.AddHook("fixrunner_sympy.py");
  }

  std::unique_ptr<ReportReader> MakeReader(const Project& /*project*/, const Probe& /*probe*/,
                                           ReportBuilder& report) const override {
    return ReadHookEvents("sympy", report);
  }

  // A folder of a module's name would be imported in its place.
  SettingsGlobs Settings(const Project& /*project*/) const override {
    return {.runner = {"/bin/{test,doctest}", "/bin/get_sympy{,.py}"},
            .hooks = {"/sympy/{testing,utilities}/{runtests,runtests_pytest,pytest}{,.py}"}};
  }
};

const Register<Sympy> kSympy("sympy");

}  // namespace

bool HasSympyRunner(const Tree& tree) {
  return tree.contains("sympy/testing/runtests.py") || tree.contains("sympy/utilities/runtests.py");
}

}  // namespace fixrunner::orchestrator
