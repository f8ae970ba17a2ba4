// Maven projects. Maven fetches plugins and Surefire's providers only as it comes to use them, so
// an install ends with a rehearsal of the later commands, in which no test runs.

#include "absl/strings/match.h"
#include "orchestrator/ecosystems/java/build_tools.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr const char* kRehearsalPath = ".local/share/fixrunner/maven_rehearsal.sh";

Words MavenInstall() { return {"mvn", "--batch-mode", "--non-recursive", "validate"}; }

std::optional<ProjectCommands> DetectMaven(const Tree& tree) {
  if (!tree.contains("pom.xml")) return std::nullopt;
  Words test = {"mvn", "--batch-mode", "test"};
  if (HasMatch(TextOf(tree, "pom.xml"), "<(module|subproject)>")) {
    // Without the second, the modules that depend on one with a failing test are skipped.
    test.insert(test.end(), {"--fail-at-end", "-Dmaven.test.failure.ignore"});
  }
  return ProjectCommands{.install = MavenInstall(), .test = std::move(test)};
}

std::optional<InstallNeeds> NeedsOfMaven(const Tree& tree, const Words& install) {
  const auto only_fetches = [](const std::string& word) {
    return HasMatch(word, "^(-.*|validate|dependency:(go-offline|resolve|resolve-plugins))$");
  };
  if (!StartsWithProgram(install, kMavenPrograms) ||
      !std::all_of(install.begin() + 1, install.end(), only_fetches)) {
    return std::nullopt;
  }
  // Nothing is precompiled: Maven's own test for stale classes misses deleted sources, constants
  // and changes in other modules.
  return InstallNeeds{.manifests = FilesMatching(tree, R"((.*/)?pom\.xml|\.mvn/.*)"),
                      .sources = SourceUse::kReads};
}

// The command with what would keep it from fetching, or from showing why it cannot, left out.
Words Rehearsed(const Words& command) {
  Words words;
  for (const std::string& word : command) {
    if (HasMatch(word, R"(^(-o|--offline|-q|--quiet|-f(f|ae)|--fail-.*|-D(it\.)?test=.*)$)"))
      continue;
    // Cleaning would remove the class that the rehearsal plants, and nothing may be published.
    words.push_back(word == "clean" ? "clean:help" : word == "deploy" ? "install" : word);
  }
  return words;
}

void SetUpMaven(const InstallRequest& request, InstallSetup& setup) {
  if (request.install.empty() || !request.tree.contains("pom.xml")) return;
  std::vector<Words> later;
  for (const v1::Argv* argv : {&request.run.commands().test(), &request.run.commands().build()}) {
    if (StartsWithProgram(WordsIn(*argv), kMavenPrograms)) later.push_back(WordsIn(*argv));
  }
  const bool is_ours = request.install == MavenInstall();
  if (later.empty() && is_ours) later.push_back({"mvn", "test"});
  for (const Words& command : later) {
    setup.home_files.insert_or_assign(kRehearsalPath,
                                      File(std::string(HookText("maven_rehearsal.sh"))));
    // After an install of the user's own, that one alone decides whether the install failed.
    Words words = {"sh", "-c", std::string(R"(. "$HOME/)") + kRehearsalPath + '"', "rehearse",
                   is_ours ? "required" : "optional"};
    std::ranges::move(Rehearsed(command), std::back_inserter(words));
    setup.after.push_back(std::move(words));
  }
}

const RegisterEcosystem kMaven({
    .kinds = {"Maven"},
    .test_programs = kMavenPrograms,
    .detect = DetectMaven,
    .install_needs = NeedsOfMaven,
    .set_up = SetUpMaven,
    .toolchains = MavenToolchains,
    .detection_order = 50,
    .listing_order = 50,
    .extensions = {".java", ".kt"},
    .import_keywords = {"import"},
    .dependency_paths = {"/.m2/"},
    .manifests = {"pom.xml"},
    .test_definition = R"(@(Parameterized)?Test\b)",
});

}  // namespace
}  // namespace fixrunner::orchestrator
