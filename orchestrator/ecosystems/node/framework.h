#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "orchestrator/ecosystems/framework.h"
#include "orchestrator/ecosystems/hook_events.h"
#include "orchestrator/ecosystems/node/controls.h"

namespace fixrunner::orchestrator {

// Puts a hook beside the others, and gives its absolute path.
std::string AddJsHook(Probe& probe, const std::string& name);

// The protected paths that convention names, those that this project's configuration and scripts
// name, and new files that would shadow either, or a package.
std::vector<std::string> JsProtectedGlobs(const Project& project);
// By name and by content together, since `ab-test.js` and `test-utils-parser.js` may be sources.
bool IsJsTestCode(absl::string_view path, const File& file);
SettingsGlobs JsSettings();

// A framework whose hook, `hooks/<name>.hook.cjs`, writes sealed reports for `add_report` to read.
// It applies to every JavaScript project, since it may come with another package, or through npx.
class JsFramework : public Framework {
 public:
  using AddReport = void (*)(absl::string_view text, ReportBuilder& report);

  JsFramework(std::string name, const JsTestStyle& style, AddReport add_report = AddHookEvents)
      : name_(std::move(name)), style_(style), add_report_(add_report) {}

  bool Applies(const Project& project) const override;
  void Instrument(const Project& project, Probe& probe) const override;
  std::unique_ptr<ReportReader> MakeReader(const Project& project, const Probe& probe,
                                           ReportBuilder& report) const override;
  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override;

 private:
  const std::string name_;
  const JsTestStyle style_;
  const AddReport add_report_;
};

// For a framework that needs no subclass.
struct RegisterJs {
  RegisterJs(const std::string& name, const JsTestStyle& style,
             JsFramework::AddReport add_report = AddHookEvents) {
    AddFramework(name, std::make_unique<JsFramework>(name, style, add_report));
  }
};

}  // namespace fixrunner::orchestrator
