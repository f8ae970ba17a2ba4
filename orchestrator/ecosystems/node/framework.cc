#include "orchestrator/ecosystems/node/framework.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/node/sealed_reports.h"
#include "orchestrator/ecosystems/node/source.h"

namespace fixrunner::orchestrator {
namespace {

bool IsJsProject(const Project& project) {
  static const LazyRE2 kRunsNode = {R"(\b(node|npx|tsx)(\s|$))"};
  return HasMatch(absl::StrJoin(project.commands.test().words(), " "), *kRunsNode) ||
         ManifestsMention(project, "");
}

// What all JavaScript frameworks share: the way into Node.js, and the protected paths.
class JavaScript final : public Framework {
 public:
  bool Applies(const Project& project) const override { return IsJsProject(project); }

  void Instrument(const Project& project, Probe& probe) const override {
    probe.Append("NODE_OPTIONS",
                 absl::StrCat("--require \"", probe.AddHook("node_preload.cjs"), "\""));
    probe.AddHook("node_patching.cjs");
    probe.AddHook("node_report.cjs");
    probe.files.emplace("hooks/node_root.txt", File(probe.repo_path));
    AddReportKey(probe);
    if (ManifestsMention(project, "NODE_OPTIONS")) {
      probe.AddHook("node_options.hook.cjs");
      probe.files.emplace("hooks/bin/node",
                          File(HookText("node_shim.sh"), v1::FILE_KIND_EXECUTABLE, nullptr));
    }
  }

  std::unique_ptr<ReportReader> MakeReader(const Project& /*project*/, const Probe& probe,
                                           ReportBuilder& report) const override {
    return ReadAtEnd([&](const ReportFiles& files) {
      // A start that has no end makes the report incomplete.
      if (!HasEverySealedReport(probe, files)) report.FrameworkStarted();
    });
  }

  std::vector<std::string> ProtectedGlobs(const Project& project) const override {
    return JsProtectedGlobs(project);
  }
};

const Register<JavaScript> kJavaScript("javascript");

const RegisterJs kAva("ava", {.module = "ava", .argument = TestArgument::kAva});
const RegisterJs kJest("jest", {.module = "@jest/globals", .has_globals = true});
const RegisterJs kMocha("mocha", {.module = "mocha", .has_globals = true});
const RegisterJs kNodeTest("node_test",
                           {.module = "node:test", .argument = TestArgument::kNodeTest});
const RegisterJs kTape("tape", {.module = "tape", .argument = TestArgument::kTape});

}  // namespace

bool ManifestsMention(const Project& project, absl::string_view text) {
  return std::ranges::any_of(project.tree, [&](const auto& entry) {
    return BaseName(entry.first) == "package.json" &&
           absl::StrContains(entry.second.content(), text);
  });
}

bool JsFramework::Applies(const Project& project) const { return IsJsProject(project); }

void JsFramework::Instrument(const Project& /*project*/, Probe& probe) const {
  probe.AddHook(name_ + ".hook.cjs");
}

std::unique_ptr<ReportReader> JsFramework::MakeReader(const Project& /*project*/,
                                                      const Probe& probe,
                                                      ReportBuilder& report) const {
  return ReadAtEnd([this, &probe, &report](const ReportFiles& files) {
    for (const std::string& text : UnsealReports(name_, probe, files, report)) {
      add_report_(text, report);
    }
  });
}

std::optional<std::string> JsFramework::WithControls(const Project& project, absl::string_view path,
                                                     absl::string_view content,
                                                     const NewControlName& new_name) const {
  if (!IsJsPath(path)) return std::nullopt;
  const JsSource source(content);
  const std::optional<std::string> test_function = TestFunctionOf(source, style_);
  if (!test_function) return std::nullopt;
  return absl::StrCat(content, ControlTests(project, source, style_, *test_function, new_name));
}

}  // namespace fixrunner::orchestrator
