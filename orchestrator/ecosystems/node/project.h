#pragma once

#include <memory>
#include <string>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// Whether it has a package.json, or its test command runs Node.js.
bool IsJsProject(const Project& project);
// Whether any package.json has this text.
bool ManifestsMention(const Project& project, absl::string_view text);

// A framework whose hook, `hooks/<name>.runner.cjs`, writes sealed events. It applies to every
// JavaScript project, since a runner may come with another package, or through npx.
class JsRunner : public Framework {
 public:
  explicit JsRunner(std::string name) : name_(std::move(name)) {}

  bool Applies(const Project& project) const override { return IsJsProject(project); }
  void Instrument(const Project& project, Probe& probe) const override;
  std::unique_ptr<ReportReader> MakeReader(const Project& project, const Probe& probe,
                                           ReportBuilder& report) const override;

 private:
  const std::string name_;
};

}  // namespace fixrunner::orchestrator
