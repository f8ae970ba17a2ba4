#include "orchestrator/ecosystems/node/project.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/hooks.h"
#include "orchestrator/ecosystems/node/sealed_reports.h"
#include "orchestrator/ecosystems/node/source.h"

namespace fixrunner::orchestrator {

bool IsJsProject(const Project& project) {
  static const LazyRE2 kNode = {R"(\b(node|npx|tsx)(\s|$))"};
  return HasMatch(absl::StrJoin(project.commands.test().words(), " "), *kNode) ||
         ManifestsMention(project, "");
}

bool ManifestsMention(const Project& project, absl::string_view text) {
  return std::ranges::any_of(project.tree, [&](const auto& entry) {
    const auto& [path, file] = entry;
    return (path == "package.json" || absl::EndsWith(path, "/package.json")) &&
           absl::StrContains(file.content(), text);
  });
}

void JsRunner::Instrument(const Project& /*project*/, Probe& probe) const {
  AddHook(probe, name_ + ".runner.cjs");
}

std::unique_ptr<ReportReader> JsRunner::MakeReader(const Project& /*project*/, const Probe& probe,
                                                   ReportBuilder& report) const {
  return ReadSealedEvents(name_, probe, report);
}

}  // namespace fixrunner::orchestrator
