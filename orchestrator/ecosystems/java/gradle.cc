// Gradle projects. hooks/init.gradle gives every build the task that installs.

#include "orchestrator/ecosystems/java/build_tools.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr const char* kResolveTask = "fixrunnerResolve";

Words GradleInstall() { return {"gradle", kResolveTask}; }

std::optional<ProjectCommands> DetectGradle(const Tree& tree) {
  if (!IsGradleBuild(tree)) return std::nullopt;
  return ProjectCommands{.install = GradleInstall(),
                         .test = {"gradle", "--offline", "--continue", "test"}};
}

std::optional<InstallNeeds> NeedsOfGradle(const Tree& tree, const Words& install) {
  if (install != GradleInstall()) return std::nullopt;
  return InstallNeeds{
      .manifests = FilesMatching(
          tree, R"(.*\.gradle(\.kts)?|(.*/)?gradle\.(properties|lockfile)|(gradle|buildSrc)/.*)"),
      .sources = SourceUse::kReads};
}

void SetUpGradle(const InstallRequest& request, InstallSetup& setup) {
  if (request.install.empty() || !IsGradleBuild(request.tree)) return;
  const Words test = WordsIn(request.run.commands().test());
  const bool tests_with_gradle = StartsWithProgram(test, kGradlePrograms);
  if (!tests_with_gradle && !StartsWithProgram(request.install, kGradlePrograms)) return;
  setup.home_files.insert_or_assign(kGradleHookPath, File(std::string(HookText("init.gradle"))));
  setup.environment["GRADLE_USER_HOME"] = "${HOME}/.gradle";
  setup.install_environment["FIXRUNNER_GRADLE_INSTALL"] = "1";
  // Plugins fetch some of their tools only as their tasks run. Gradle goes by the content of a
  // task's inputs, so the classes that this leaves are safe to keep. Sources that do not compile
  // are no fault of the install.
  setup.after.push_back({"sh", "-c", R"("$@" || true)", "compile",
                         (tests_with_gradle ? test : request.install).front(), "--continue",
                         kResolveTask, "testClasses"});
}

const RegisterEcosystem kGradle({
    .kinds = {"Gradle"},
    .test_programs = kGradlePrograms,
    .detect = DetectGradle,
    .install_needs = NeedsOfGradle,
    .set_up = SetUpGradle,
    .toolchains = GradleToolchains,
    .detection_order = 60,
    .listing_order = 60,
    .extensions = {".java", ".kt"},
    .import_keywords = {"import"},
    .dependency_paths = {"/.gradle/"},
    .manifests = {"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"},
    .test_definition = R"(@(Parameterized)?Test\b)",
});

}  // namespace
}  // namespace fixrunner::orchestrator
