// Any framework that writes JUnit XML, to the file or folder that the request names. An id is
// `classname::name`.

#include <pugixml.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr auto kFailed = v1::TestResult::STATUS_FAILED;

absl::string_view Attribute(pugi::xml_node node, const char* name) {
  return node.attribute(name).value();
}

bool Is(pugi::xml_node node, absl::string_view name) { return node.name() == name; }

pugi::xml_node FailureOf(pugi::xml_node node) {
  const pugi::xml_node failure = node.child("failure");
  return failure ? failure : node.child("error");
}

std::string MessageOf(pugi::xml_node failure) {
  const absl::string_view summary = Attribute(failure, "message");
  const absl::string_view details = absl::StripAsciiWhitespace(failure.text().get());
  if (absl::StrContains(details.substr(0, 4096), summary)) return std::string(details);
  return absl::StrCat(summary, details.empty() ? "" : "\n", details);
}

// CTest and GoogleTest say it in attributes.
v1::TestResult::Status StatusOf(pugi::xml_node test) {
  const absl::string_view status = Attribute(test, "status");
  const absl::string_view result = Attribute(test, "result");
  if (FailureOf(test) || absl::StartsWith(status, "fail") || status == "error") return kFailed;
  const bool skipped = test.child("skipped") || status == "notrun" || status == "disabled" ||
                       status == "skipped" || result == "skipped" || result == "suppressed";
  return skipped ? v1::TestResult::STATUS_SKIPPED : v1::TestResult::STATUS_PASSED;
}

// How frameworks name the failure of a whole class, which is gone once that is mended.
bool StandsForItsClass(absl::string_view name, absl::string_view owner, pugi::xml_node failure) {
  return name.empty() || name == "initializationError" || name == "classMethod" ||
         name == "executionError" || (name == owner && Is(failure, "error"));
}

class JunitReader final : public ReportReader {
 public:
  JunitReader(const Project& project, const Probe& probe, ReportBuilder& report)
      : project_(project), probe_(probe), report_(report) {}

  void Finish(const ReportFiles& files) override {
    report_.FrameworkStarted();
    bool found = false;
    for (const auto& [path, file] : files.junit) {
      if (path == project_.junit || absl::EndsWith(path, ".xml")) found |= Read(path, file);
    }
    if (found) report_.FrameworkEnded();
  }

 private:
  // False for the other XML files that lie among reports.
  bool Read(const std::string& path, const File& file) {
    pugi::xml_document document;
    const pugi::xml_parse_result parsed =
        document.load_buffer(file.content().data(), file.content().size());
    if (!parsed) {
      report_.MarkDamaged();
      report_.AddFailedGroup(
          {path, kFailed, "", absl::StrCat("The report is not XML: ", parsed.description())}, "");
      return true;
    }
    // Without recursion, since suites nest to any depth.
    std::vector<pugi::xml_node> pending = {document};
    bool found = false;
    while (!pending.empty()) {
      const pugi::xml_node parent = pending.back();
      pending.pop_back();
      if (Is(parent, "testsuite") || Is(parent, "testsuites")) AddSuite(parent);
      for (pugi::xml_node child = parent.last_child(); child; child = child.previous_sibling()) {
        if (!Is(child, "testsuite") && !Is(child, "testsuites")) continue;
        pending.push_back(child);
        found = true;
      }
    }
    return found;
  }

  void AddSuite(pugi::xml_node suite) {
    constexpr size_t kMaxNameBytes = 1000;  // Each of its tests may repeat it.
    const absl::string_view name = Attribute(suite, "name").substr(0, kMaxNameBytes);
    bool explained = !suite.child("testsuite").empty();
    for (const pugi::xml_node test : suite.children("testcase")) {
      // Surefire marks the tests that passed on a second try.
      explained |=
          AddTest(test, name) == kFailed || test.child("flakyFailure") || test.child("flakyError");
    }
    const pugi::xml_node failure = FailureOf(suite);
    const bool counts_failures =
        suite.attribute("failures").as_llong() > 0 || suite.attribute("errors").as_llong() > 0;
    if (failure || (counts_failures && !explained)) {
      report_.AddFailedGroup(
          {name.empty() ? "test suite" : name, kFailed, "",
           failure ? MessageOf(failure) : "The suite counts a failure that none of its tests has."},
          "");
    }
  }

  v1::TestResult::Status AddTest(pugi::xml_node test, absl::string_view suite) {
    const absl::string_view name = Attribute(test, "name");
    const absl::string_view classname = Attribute(test, "classname");
    const absl::string_view owner = test.attribute("classname") ? classname : suite;
    const absl::string_view written = Attribute(test, "file");
    const absl::string_view path =
        FromRoot(probe_, written).value_or(absl::StripPrefix(written, "./"));
    const std::string id = owner.empty() || name.empty() || owner == name
                               ? std::string(name.empty() ? owner : name)
                               : absl::StrCat(owner, "::", name);
    const pugi::xml_node failure = FailureOf(test);
    const std::string message = MessageOf(failure);
    const auto status = StatusOf(test);
    const ReportBuilder::Test result{id, status, project_.tree.contains(path) ? path : "", message};
    if (failure && StandsForItsClass(name, owner, failure)) {
      report_.AddFailedGroup(result, owner);
    } else if (Attribute(failure, "message") == "collection failure") {  // From pytest.
      report_.AddFailedGroup(result, name);
    } else {
      report_.Add(result);
    }
    return status;
  }

  const Project& project_;
  const Probe& probe_;
  ReportBuilder& report_;
};

class Junit final : public Framework {
 public:
  bool Applies(const Project& project) const override {
    for (const char* manifest : {"pom.xml", "build.gradle", "build.gradle.kts", "build.sbt",
                                 "composer.json", "Gemfile", "mix.exs"}) {
      if (project.tree.contains(manifest)) return true;
    }
    return !project.junit.empty() || TestSetupMentions(project, "ctest");
  }

  ReportSource Source() const override { return ReportSource::kJunit; }

  std::unique_ptr<ReportReader> MakeReader(const Project& project, const Probe& probe,
                                           ReportBuilder& report) const override {
    if (project.junit.empty()) return nullptr;
    return std::make_unique<JunitReader>(project, probe, report);
  }

  std::vector<std::string> ProtectedGlobs(const Project& /*project*/) const override {
    return {
        // The JVM.
        "{pom.xml,.mvn,mvnw,*.gradle,*.gradle.kts,gradle.properties,gradlew,buildSrc,*.sbt}",
        "{/gradle,/build.xml,gradle.lockfile,testng.xml,junit-platform.properties,*.class,*.jar}",
        "**/src/{*Test,testFixtures,it}",
        "**/META-INF/services/{org.junit.*,org.testng.*}",
        "**/{org/junit,junit/framework,org/testng,org/hamcrest,org/assertj,org/opentest4j}",
        // C and C++.
        "{CMakeLists.txt,CMakePresets.json,CMakeUserPresets.json,*.cmake,meson.build}",
        "{*_test,*_unittest,test_*}.{c,cc,cpp,cxx}",
        // PHP, Ruby, Elixir and .NET.
        "{composer.json,composer.lock,phpunit*.xml,phpunit*.xml.dist,/vendor,Tests}",
        "{Gemfile,Gemfile.lock,.rspec,/spec,*_spec.rb,*_test.rb,mix.exs,mix.lock,*_test.exs}",
        "{*.csproj,*.fsproj,*.sln,*.runsettings,Directory.*.props,Directory.*.targets,*.Tests}",
    };
  }
};

const Register<Junit> kJunit("junit xml");

}  // namespace
}  // namespace fixrunner::orchestrator
