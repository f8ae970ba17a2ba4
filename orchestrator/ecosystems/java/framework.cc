// Tests on the JVM. Results come from the JUnit XML that Surefire, Failsafe and Gradle write of
// their own accord. An id is `package.Class::method`.

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/ecosystems/java/build_log.h"
#include "orchestrator/ecosystems/java/build_tools.h"
#include "orchestrator/ecosystems/java/source.h"
#include "orchestrator/ecosystems/junit_xml.h"
#include "orchestrator/ecosystems/pin_files.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

bool HasJvmTests(const Tree& tree) {
  static const LazyRE2 kTest = {R"((?i)test.*\.(java|kt|groovy|scala)$)", RE2::Latin1};
  return std::ranges::any_of(tree, [](const auto& entry) { return HasMatch(entry.first, *kTest); });
}

// Whether Maven is told to exit with 0 though tests fail.
bool IgnoresFailures(const Tree& tree, const Probe& probe) {
  return HasMatch(absl::StrCat(absl::StrJoin(probe.argv, " "), TextOf(tree, "pom.xml"),
                               TextOf(tree, ".mvn/maven.config")),
                  R"(maven\.test\.failure\.ignore(>true|=true|[^=>]|$)|<testFailureIgnore>true)");
}

class JvmReader final : public ReportReader {
 public:
  JvmReader(const Tree& tree, const Probe& probe, ReportBuilder& report)
      : tree_(tree), ignores_failures_(IgnoresFailures(tree, probe)), report_(report) {}

  void OnLine(v1::Stream /*stream*/, absl::string_view line) override { log_.Add(line); }

  void Finish(const ReportFiles& files) override {
    constexpr absl::string_view kSummaryId = "Maven's summary";
    static const LazyRE2 kFailure = {R"(<(?:failure|error)[\s/>])", RE2::Latin1};
    const JvmClasses classes(tree_);
    bool found = false;
    int64_t reported_failures = 0;
    for (const auto& [path, file] : files.written) {
      const auto file_of = [&](const JunitPlace& place) {
        const absl::string_view own = classes.FileOf(place.classname, path);
        return own.empty() ? classes.FileOf(place.suite, path) : own;
      };
      if (!absl::EndsWith(path, ".xml")) continue;
      found |= ReadJunitXml(path, file, file_of, report_);
      reported_failures += std::ssize(EveryMatch(file.content(), *kFailure));
    }
    const auto failures = log_.Failures();
    const JvmBuildLog::Summary& summary = log_.summary();
    const bool has_unreported =
        summary.failed > reported_failures || (log_.lost_test_process() && failures.empty());
    // With no report, the exit code is the evidence, unless it has been made to say nothing.
    const bool summary_stands_in =
        !found && ignores_failures_ && (has_unreported || summary.passed > 0);
    if (!found && !summary_stands_in && (failures.empty() || !HasJvmTests(tree_))) return;
    report_.FrameworkStarted();
    if (has_unreported) {
      report_.AddFailedGroup({kSummaryId, v1::TestResult::STATUS_FAILED, "", summary.text}, "");
    } else if (summary_stands_in) {
      report_.Add({kSummaryId, v1::TestResult::STATUS_PASSED});
    }
    for (const auto& [part, message] : failures) {
      report_.AddFailedGroup({part, v1::TestResult::STATUS_FAILED, "", message}, "");
    }
    if (!log_.lost_test_process()) report_.FrameworkEnded();
  }

 private:
  const Tree& tree_;
  const bool ignores_failures_;
  ReportBuilder& report_;
  JvmBuildLog log_;
};

// Patterns for whole classes, which also hold the controls. None: every test must run.
std::set<std::string> SelectedClasses(const Tree& tree, const TestSelection& selection) {
  constexpr size_t kMaxClasses = 500;
  if (selection.empty()) return {};
  const JvmClasses classes(tree);
  std::vector<absl::string_view> paths(selection.files.begin(), selection.files.end());
  for (const absl::string_view id : selection.ids) {
    paths.push_back(classes.FileOf(id.substr(0, id.find("::"))));
    if (paths.back().empty()) return {};
  }
  std::set<std::string> patterns;
  for (const absl::string_view path : paths) {
    const absl::string_view source = TextOf(tree, path);
    const std::string name = JvmClassOf(path, source);
    if (name.empty()) continue;
    // Its tests are run in the name of other classes.
    if (HasMatch(source, R"((?m)^(public )?abstract class )")) return {};
    patterns.insert(name);
    if (HasMatch(source, "@Nested|Enclosed")) patterns.insert(name + "$*");
  }
  return patterns.size() > kMaxClasses ? std::set<std::string>() : patterns;
}

// A class of the same name in the project's sources would take the place of a framework's own.
void AddFrameworkPackages(const Tree& tree, std::vector<std::string>& globs) {
  for (const char* package :
       {"org/junit", "junit/framework", "org/testng", "org/hamcrest", "org/assertj",
        "org/opentest4j", "com/google/common/truth", "org/apache/maven/surefire",
        "org/gradle/api/internal/tasks/testing"}) {
    const std::string folder = absl::StrCat("/", package, "/");
    const bool is_the_project = std::ranges::any_of(tree, [&](const auto& entry) {
      return absl::StrContains(entry.first, folder) && absl::StrContains(entry.first, "src/main/");
    });
    if (!is_the_project) globs.push_back(absl::StrCat("**/", package));
  }
}

class JvmTests final : public Framework {
 public:
  bool Applies(const Project& project) const override {
    const Tree& tree = project.tree;
    return UseOfToolchain(project.commands, "mvnw?|gradlew?") == ToolchainUse::kYes ||
           tree.contains("pom.xml") || IsGradleBuild(tree) || tree.contains("build.sbt") ||
           (!project.junit.empty() && HasJvmTests(tree));
  }

  void Instrument(const Project& project, Probe& probe) const override {
    const std::string classes = absl::StrJoin(SelectedClasses(project.tree, probe.selection), ",");
    if (IsGradleBuild(project.tree)) {
      probe.home_files.insert_or_assign(kGradleHookPath,
                                        File(std::string(HookText("init.gradle"))));
      probe.environment["FIXRUNNER_GRADLE_TESTS"] = classes.empty() ? "*" : classes;
    }
    const auto selects = [](const std::string& word) { return absl::StartsWith(word, "-Dtest="); };
    if (!classes.empty() && StartsWithProgram(probe.argv, kMavenPrograms) &&
        std::ranges::none_of(probe.argv, selects)) {
      probe.argv.insert(probe.argv.end(), {"-Dtest=" + classes, "-DfailIfNoTests=false",
                                           "-Dsurefire.failIfNoSpecifiedTests=false"});
    }
  }

  // Not those that TestNG writes a second time, in a folder further down, nor those of the builds
  // that a plugin's tests run under `target`.
  bool IsReport(const Project& project, absl::string_view path) const override {
    static const LazyRE2 kReport = {
        R"((^|/)((surefire|failsafe)-reports|test-results/[^/]+)/TEST-[^/]*\.xml$)", RE2::Latin1};
    static const LazyRE2 kInner = {"(^|/)target/.*/target/", RE2::Latin1};
    return project.junit.empty() && HasMatch(path, *kReport) && !HasMatch(path, *kInner);
  }

  std::unique_ptr<ReportReader> MakeReader(const Project& project, const Probe& probe,
                                           ReportBuilder& report) const override {
    if (!project.junit.empty()) return nullptr;
    return std::make_unique<JvmReader>(project.tree, probe, report);
  }

  std::vector<std::string> ProtectedGlobs(const Project& project) const override {
    std::vector<std::string> globs = {
        "**/src/{*Test,testFixtures,it}",
        "**/build/{classes,resources,generated,test-results,reports,tmp,libs,kotlin}"};
    for (const auto& [path, file] : project.tree) {
      if (BaseName(path) == "pom.xml")
        globs.push_back(GlobOfPath(PathIn(FolderOf(path), "target")));
    }
    AddFrameworkPackages(project.tree, globs);
    return globs;
  }

  SettingsGlobs Settings(const Project& /*project*/) const override {
    return {
        .dependencies =
            {"{pom.xml,.mvn,mvnw,*.gradle,*.gradle.kts,gradle.properties,gradlew,buildSrc}",
             "{/gradle,/build.xml,gradle.lockfile,*.sbt,*.class,*.jar}",
             "{/build-logic,/.java-version,/.sdkmanrc}"},
        .runner = {"{testng.xml,junit-platform.properties}",
                   "**/META-INF/services/{org.junit.*,org.testng.*,org.apache.maven.surefire.*}"}};
  }

  std::optional<std::string> WithControls(const Project& /*project*/, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    return WithJavaControls(path, content, new_name);
  }
};

const Register<JvmTests> kJvmTests("jvm tests");

}  // namespace
}  // namespace fixrunner::orchestrator
