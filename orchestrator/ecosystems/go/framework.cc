// `go test`. An id is `import/path::TestName/subtest`. Results come from hooks/go_test.sh, which
// leaves for each test binary: the lines that the testing package framed, and beside them
// `.package` (its folder and its -test.v), `.status` and, if it came to its end, `.finished`.

#include <map>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/lenient_json.h"
#include "orchestrator/ecosystems/go/instrument.h"
#include "orchestrator/ecosystems/go/source.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

using Status = v1::TestResult::Status;
constexpr Status kFailed = v1::TestResult::STATUS_FAILED;
constexpr size_t kMaxMessageBytes = 4000;

void AddLine(std::string& message, absl::string_view line) {
  if (message.size() < kMaxMessageBytes) {
    absl::StrAppend(&message, message.empty() ? "" : "\n", line);
  }
}

// What one test binary printed. The text must outlive it.
class Transcript {
 public:
  struct Test {
    absl::string_view name;
    // Of all its runs, as with -count, the worst.
    Status status = v1::TestResult::STATUS_PASSED;
    std::string message;
    bool running = false;
    bool paused = false;
  };

  // `framed`: the testing package starts its own lines with a control character.
  Transcript(absl::string_view text, bool framed) {
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      const size_t mark = line.rfind('\x16');
      if (framed && mark != line.npos) {
        Take(line.substr(mark + 1));
      } else if (framed || !Take(line)) {
        AddText(line);
      }
    }
  }

  const std::vector<Test>& tests() const { return tests_; }
  const std::string& crash() const { return crash_; }

 private:
  bool Take(absl::string_view line) {
    static const LazyRE2 kStep = {R"(=== (RUN|PAUSE|CONT|NAME) *(\S*)$)", RE2::Latin1};
    static const LazyRE2 kResult = {R"(--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$)", RE2::Latin1};
    if (const std::optional<Captures> step = FirstMatch(line, *kStep)) {
      OnStep((*step)[1], (*step)[2]);
    } else if (const std::optional<Captures> result = FirstMatch(line, *kResult)) {
      OnResult((*result)[1], (*result)[2]);
    } else {
      return false;
    }
    return true;
  }

  void OnStep(absl::string_view step, absl::string_view name) {
    current_.reset();
    if (name.empty() || (step != "RUN" && !index_.contains(name))) return;
    Test& test = Select(name);
    if (step == "RUN" && std::exchange(test.running, true)) Contradict(test);
    if (step != "NAME") test.paused = step == "PAUSE";
  }

  void OnResult(absl::string_view word, absl::string_view name) {
    if (absl::StartsWith(name, "Benchmark")) return;
    Test& test = Select(name);
    if (!std::exchange(test.running, false)) Contradict(test);
    if (word == "FAIL") test.status = kFailed;
    if (word == "SKIP" && test.status != kFailed) test.status = v1::TestResult::STATUS_SKIPPED;
  }

  void AddText(absl::string_view line) {
    if (!absl::StartsWith(line, " ")) AddLine(crash_, line);
    if (current_) AddLine(tests_[*current_].message, absl::StripPrefix(line, "    "));
  }

  static void Contradict(Test& test) {
    test.status = kFailed;
    AddLine(test.message, "The output has lines about this test that do not fit together.");
  }

  Test& Select(absl::string_view name) {
    const auto [entry, is_new] = index_.emplace(name, tests_.size());
    if (is_new) tests_.push_back({.name = name});
    current_ = entry->second;
    return tests_[*current_];
  }

  std::vector<Test> tests_;
  absl::flat_hash_map<absl::string_view, size_t> index_;
  std::optional<size_t> current_;
  std::string crash_;
};

// A package that has no tests, does not compile or fails `go vet` starts no binary, so only the
// console tells of it.
class GoConsole {
 public:
  void OnLine(absl::string_view line) {
    constexpr size_t kMaxPackages = 10'000;
    static const LazyRE2 kUnbuilt = {R"(^FAIL\t(\S+) \[(build|setup) failed\]$)", RE2::Latin1};
    static const LazyRE2 kHeading = {R"(^# \[?([^\s\]]+?)(_test)?(\]| \[|$))", RE2::Latin1};
    if (unbuilt_.size() + errors_.size() >= kMaxPackages) return;
    line = line.substr(0, kMaxMessageBytes);
    const bool passed = absl::StartsWith(line, "ok  \t");
    const bool is_empty = absl::StartsWith(line, "?   \t");
    const bool failed = absl::StartsWith(line, "FAIL");
    any_ran_ |= passed || failed;
    any_empty_ |= is_empty;
    if (passed || is_empty || failed) {
      current_ = nullptr;
      if (const auto match = FirstMatch(line, *kUnbuilt)) unbuilt_.emplace((*match)[1]);
    } else if (const auto heading =
                   absl::StartsWith(line, "# ") ? FirstMatch(line, *kHeading) : std::nullopt) {
      current_ = &errors_[std::string((*heading)[1])];
    } else if (current_ != nullptr) {
      AddLine(*current_, line);
      AddLine(all_errors_, line);
    }
  }

  const std::set<std::string>& unbuilt() const { return unbuilt_; }
  bool has_only_empty_packages() const { return any_empty_ && !any_ran_; }
  // One that has none of its own imports one that has.
  const std::string& ErrorsOf(const std::string& package) const {
    const auto found = errors_.find(package);
    return found == errors_.end() ? all_errors_ : found->second;
  }

 private:
  std::set<std::string> unbuilt_;
  std::map<std::string, std::string> errors_;
  std::string* current_ = nullptr;
  std::string all_errors_;
  bool any_ran_ = false;
  bool any_empty_ = false;
};

class GoReader final : public ReportReader {
 public:
  GoReader(const Project& project, const Probe& probe, ReportBuilder& report)
      : tree_(project.tree), probe_(probe), report_(report) {}

  void OnLine(v1::Stream /*stream*/, absl::string_view line) override {
    if (!absl::StartsWith(line, "{\"")) return console_.OnLine(line);
    // With -json, each line of the console is inside an event.
    if (absl::StrContains(line, R"(,"Test":")")) return;
    const nlohmann::json event = lenient::ParseObject(line);
    for (const absl::string_view part :
         absl::StrSplit(lenient::TextAt(event, "Output"), '\n', absl::SkipEmpty())) {
      console_.OnLine(part);
    }
  }

  void Finish(const ReportFiles& files) override {
    // By folder, since the files' own names are random.
    std::multimap<absl::string_view, std::string> binaries;
    for (const auto& [name, file] : files.reports) {
      absl::string_view stem = name;
      if (absl::StartsWith(stem, "go-") && absl::ConsumeSuffix(&stem, ".package")) {
        binaries.emplace(file.content(), stem);
      }
    }
    for (const auto& [header, stem] : binaries) AddBinary(files.reports, header, stem);
    for (const std::string& package : console_.unbuilt()) {
      if (!GoFolderOf(tree_, package)) continue;  // A test's own experiment.
      report_.FrameworkStarted();
      AddFailedPackage(package, console_.ErrorsOf(package));
      report_.FrameworkEnded();
    }
    if (console_.has_only_empty_packages() && binaries.empty()) {
      report_.FrameworkStarted();
      report_.FrameworkEnded();
    }
  }

 private:
  void AddBinary(const Tree& reports, absl::string_view header, const std::string& stem) {
    const std::pair<absl::string_view, absl::string_view> lines = absl::StrSplit(header, '\n');
    const absl::string_view folder = FromRoot(probe_, lines.first).value_or(lines.first);
    const std::string package = GoImportPath(tree_, folder);
    const absl::string_view status = absl::StripAsciiWhitespace(TextOf(reports, stem + ".status"));
    const Transcript transcript(TextOf(reports, stem), lines.second == "test2json");
    // A TestMain may choose to run nothing.
    const bool finished =
        reports.contains(stem + ".finished") || (status == "0" && transcript.tests().empty());
    const auto files = GoTestFiles(tree_, folder);

    report_.FrameworkStarted();
    bool any_failed = false;
    bool cut_short = !finished || status.empty();
    std::set<absl::string_view> passed;
    for (const Transcript::Test& test : transcript.tests()) {
      if (!test.running && test.status == v1::TestResult::STATUS_PASSED) passed.insert(test.name);
    }
    for (const Transcript::Test& test : transcript.tests()) {
      cut_short |= test.running;
      if (test.running && test.paused) continue;
      const absl::string_view outermost = test.name.substr(0, test.name.find('/'));
      Status result = test.running ? kFailed : test.status;
      // A real subtest fails its parent. This one was run by testing.RunTests, and meant to fail.
      if (result == kFailed && status == "0" && outermost != test.name &&
          passed.contains(outermost)) {
        result = v1::TestResult::STATUS_SKIPPED;
      }
      const auto file = files.find(outermost);
      any_failed |= result == kFailed;
      report_.Add({absl::StrCat(package, "::", test.name), result,
                   file == files.end() ? "" : file->second,
                   result == kFailed ? absl::string_view(test.message) : ""});
    }
    if (cut_short) {
      return AddFailedPackage(
          package, "The test binary stopped before its last test.\n" + transcript.crash());
    }
    if (status != "0" && !any_failed) {
      AddFailedPackage(package, absl::StrCat("The test binary exited with ", status, "."));
    }
    report_.FrameworkEnded();
  }

  void AddFailedPackage(const std::string& package, const std::string& message) {
    // One without tests is mended once it compiles.
    const std::optional<std::string> folder = GoFolderOf(tree_, package);
    const bool has_tests = !folder || !GoTestFiles(tree_, *folder).empty();
    report_.AddFailedGroup({package, kFailed, "", message}, has_tests ? package + "::" : "");
  }

  const Tree& tree_;
  const Probe& probe_;
  ReportBuilder& report_;
  GoConsole console_;
};

class GoTest final : public Framework {
 public:
  bool Applies(const Project& project) const override { return HasFileEnding(project.tree, ".go"); }

  void Instrument(const Project& project, Probe& probe) const override {
    InstrumentGo(project, probe);
  }

  std::unique_ptr<ReportReader> MakeReader(const Project& project, const Probe& probe,
                                           ReportBuilder& report) const override {
    return std::make_unique<GoReader>(project, probe, report);
  }

  std::vector<std::string> ProtectedGlobs(const Project& /*project*/) const override {
    return {"{*_test.go,*.golden}"};
  }

  SettingsGlobs Settings(const Project& /*project*/) const override {
    return {.dependencies = {"{go.mod,go.sum,go.work,go.work.sum,vendor}"}};
  }

  // Helpers that only the project's own tests can use.
  bool Protects(const Project& project, absl::string_view path) const override {
    static const LazyRE2 kPrivate = {R"((^|/)(internal|test_?(util|helper)s?)/.*\.go$)",
                                     RE2::Latin1};
    return FirstMatch(path, *kPrivate) && TakesGoTest(TextOf(project.tree, path));
  }

  std::vector<std::string> FilesOf(const Project& project,
                                   const v1::TestResult& test) const override {
    if (absl::StrContains(test.id(), "::")) return Framework::FilesOf(project, test);
    std::set<std::string> paths;
    if (const std::optional<std::string> folder = GoFolderOf(project.tree, test.id())) {
      for (const auto& [name, path] : GoTestFiles(project.tree, *folder)) paths.emplace(path);
    }
    return {paths.begin(), paths.end()};
  }

  std::optional<std::string> WithControls(const Project& /*project*/, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    if (!absl::EndsWith(path, "_test.go")) return std::nullopt;
    return WithGoControls(content, new_name);
  }
};

const Register<GoTest> kGoTest("go test");

}  // namespace
}  // namespace fixrunner::orchestrator
