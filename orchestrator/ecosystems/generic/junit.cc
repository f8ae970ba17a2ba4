// Any framework that writes JUnit XML, to the file or folder that the request names.

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/junit_xml.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

class Junit final : public Framework {
 public:
  bool Applies(const Project& project) const override {
    for (const char* manifest : {"composer.json", "Gemfile", "mix.exs"}) {
      if (project.tree.contains(manifest)) return true;
    }
    return !project.junit.empty();
  }

  ReportSource Source() const override { return ReportSource::kJunit; }

  std::unique_ptr<ReportReader> MakeReader(const Project& project, const Probe& probe,
                                           ReportBuilder& report) const override {
    if (project.junit.empty()) return nullptr;
    return ReadAtEnd([&](const ReportFiles& files) {
      const JunitFileFinder file_of = [&](const JunitPlace& place) {
        const absl::string_view path =
            FromRoot(probe, place.file).value_or(absl::StripPrefix(place.file, "./"));
        return project.tree.contains(path) ? path : "";
      };
      report.FrameworkStarted();
      bool found = false;
      for (const auto& [path, file] : files.junit) {
        if (path != project.junit && !absl::EndsWith(path, ".xml")) continue;
        found |= ReadJunitXml(path, file, file_of, report);
      }
      if (found) report.FrameworkEnded();
    });
  }

  // Of the languages that have no ecosystem here: PHP, Ruby, Elixir and .NET.
  std::vector<std::string> ProtectedGlobs(const Project& /*project*/) const override {
    return {"{Tests,/spec,*_spec.rb,*_test.rb,*_test.exs,*.Tests}"};
  }

  SettingsGlobs Settings(const Project& /*project*/) const override {
    return {.dependencies = {"{composer.json,composer.lock,/vendor,Gemfile,Gemfile.lock}",
                             "{mix.exs,mix.lock,*.csproj,*.fsproj,*.sln}",
                             "{Directory.*.props,Directory.*.targets}"},
            .runner = {"{phpunit*.xml,phpunit*.xml.dist,.rspec,*.runsettings}"}};
  }
};

const Register<Junit> kJunit("junit xml");

}  // namespace
}  // namespace fixrunner::orchestrator
