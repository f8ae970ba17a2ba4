// What all JavaScript frameworks share: the way into Node.js, and the protected paths.

#include "absl/strings/str_cat.h"
#include "orchestrator/ecosystems/hooks.h"
#include "orchestrator/ecosystems/node/project.h"
#include "orchestrator/ecosystems/node/protected_paths.h"
#include "orchestrator/ecosystems/node/sealed_reports.h"

namespace fixrunner::orchestrator {
namespace {

class JavaScript final : public Framework {
 public:
  bool Applies(const Project& project) const override { return IsJsProject(project); }

  void Instrument(const Project& project, Probe& probe) const override {
    probe.Append("NODE_OPTIONS",
                 absl::StrCat("--require \"", AddHook(probe, "node_preload.cjs"), "\""));
    AddHook(probe, "node_patching.cjs");
    AddHook(probe, "node_report.cjs");
    probe.files.emplace("hooks/node_root.txt", File(probe.repo_path));
    AddReportKey(probe);
    if (ManifestsMention(project, "NODE_OPTIONS")) {
      AddHook(probe, "node_options.runner.cjs");
      probe.files.emplace("hooks/bin/node",
                          File(HookText("node_shim.sh"), v1::FILE_KIND_EXECUTABLE, nullptr));
    }
  }

  std::unique_ptr<ReportReader> MakeReader(const Project& /*project*/, const Probe& probe,
                                           ReportBuilder& report) const override {
    return CountSealedReports(probe, report);
  }

  std::vector<std::string> ProtectedGlobs(const Project& project) const override {
    return JsProtectedGlobs(project);
  }
};

const Register<JavaScript> kJavaScriptFramework("javascript");

}  // namespace
}  // namespace fixrunner::orchestrator
