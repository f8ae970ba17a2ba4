#include "orchestrator/ecosystems/node/framework.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/lenient_json.h"
#include "orchestrator/ecosystems/node/manifest.h"
#include "orchestrator/ecosystems/node/sealed_reports.h"
#include "orchestrator/ecosystems/node/source.h"

namespace fixrunner::orchestrator {
namespace {

// Coverage tools and compilers' hooks leave alone what is in a folder of this name.
constexpr const char* kJsHooks = "hooks/node_modules/";

// The code under test can read this, so it names controls only where names decide what runs.
std::string RunForHooks(const Probe& probe) {
  const TestSelection& selection = probe.selection;
  return lenient::Print({{"root", probe.repo_path},
                         {"files", selection.files},
                         {"ids", selection.ids},
                         {"controls", selection.ids.empty() ? Words() : selection.controls}});
}

bool IsJsProject(const Project& project) {
  static const LazyRE2 kRunsNode = {R"(\b(node|npx|tsx|bun)(\s|$))"};
  return HasMatch(absl::StrJoin(project.commands.test().words(), " "), *kRunsNode) ||
         ManifestsMention(project.tree, "");
}

// What all JavaScript frameworks share: the way into Node.js, and the protected paths.
class JavaScript final : public Framework {
 public:
  bool Applies(const Project& project) const override { return IsJsProject(project); }

  void Instrument(const Project& project, Probe& probe) const override {
    const std::string preload = AddJsHook(probe, "node_preload.cjs");
    // Node.js before 12 knows no quotes there.
    const char* quote = absl::StrContains(preload, ' ') ? "\"" : "";
    probe.Append("NODE_OPTIONS", absl::StrCat("--require ", quote, preload, quote));
    for (const char* name : {"imports", "patching", "report", "selection", "start"}) {
      AddJsHook(probe, absl::StrCat("node_", name, ".cjs"));
    }
    probe.files.emplace(absl::StrCat(kJsHooks, "node_run.json"), File(RunForHooks(probe)));
    AddReportKey(probe);
    if (!probe.selection.empty()) AddJsHook(probe, "node_coverage.hook.cjs");
    if (!probe.selection.controls.empty()) AddJsHook(probe, "node_linters.hook.cjs");
    if (ManifestsMention(project.tree, "NODE_OPTIONS")) {
      AddJsHook(probe, "node_options.hook.cjs");
      probe.files.emplace(absl::StrCat(kJsHooks, "bin/node"),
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

  bool Protects(const Project& project, absl::string_view path) const override {
    const File* file = FindFile(project.tree, path);
    return file != nullptr && IsJsTestCode(path, *file);
  }

  SettingsGlobs Settings(const Project& /*project*/) const override { return JsSettings(); }
};

const Register<JavaScript> kJavaScript("javascript");

const RegisterJs kAva("ava", {.module = "ava", .argument = TestArgument::kAva});
const RegisterJs kJest("jest", {.module = "@jest/globals", .has_globals = true});
const RegisterJs kMocha("mocha", {.module = "mocha", .has_globals = true});
const RegisterJs kNodeTest("node_test",
                           {.module = "node:test", .argument = TestArgument::kNodeTest});
const RegisterJs kTape("tape", {.module = "tape", .argument = TestArgument::kTape});

}  // namespace

std::string AddJsHook(Probe& probe, const std::string& name) {
  probe.files.emplace(kJsHooks + name, File(HookText(name), v1::FILE_KIND_REGULAR, nullptr));
  return absl::StrCat(probe.scratch_path, "/", kJsHooks, name);
}

bool JsFramework::Applies(const Project& project) const { return IsJsProject(project); }

void JsFramework::Instrument(const Project& /*project*/, Probe& probe) const {
  AddJsHook(probe, name_ + ".hook.cjs");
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
  return absl::StrCat(content,
                      ControlTests(project, path, source, style_, *test_function, new_name));
}

}  // namespace fixrunner::orchestrator
