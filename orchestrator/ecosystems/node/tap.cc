// Node's tap, from 12. Ids are `file > test > subtest`. Assertions outside any test are the file's.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/node/controls.h"
#include "orchestrator/ecosystems/node/project.h"
#include "orchestrator/ecosystems/node/sealed_reports.h"
#include "orchestrator/ecosystems/tap_parser.h"

namespace fixrunner::orchestrator {
namespace {

void AddFile(absl::string_view file, const TapParser& tap, bool exited_well,
             ReportBuilder& report) {
  const std::string prefix = absl::StrCat(file, " > ");
  bool has_tests = false;
  bool has_failed_test = false;
  std::optional<absl::string_view> own_failure;
  for (const TapParser::Point& point : tap.points()) {
    if (!point.is_loose) {
      report.Add({prefix + point.name, point.status, file, point.message});
      has_tests = true;
      has_failed_test |= point.status == v1::TestResult::STATUS_FAILED;
    } else if (point.status == v1::TestResult::STATUS_FAILED && !own_failure) {
      own_failure = point.message;
    }
  }
  // A file that prints no TAP and exits with 0 is a helper, or was cut short: it has no result.
  if (!own_failure && (tap.is_tap() ? !tap.is_complete() : !exited_well)) {
    own_failure = "The file did not run to its end.";
  }
  if (!own_failure && !exited_well && !has_failed_test)
    own_failure = "The file exited with an error.";
  if (own_failure) {
    report.AddFailedGroup({file, v1::TestResult::STATUS_FAILED, file, *own_failure}, prefix);
  } else if (!has_tests && !tap.points().empty()) {
    report.Add({file, v1::TestResult::STATUS_PASSED, file});
  }
}

// hooks/tap.runner.cjs has the format.
class Reader final : public ReportReader {
 public:
  Reader(const Probe& probe, ReportBuilder& report) : probe_(probe), report_(report) {}

  void Finish(const ReportFiles& files) override {
    for (const std::string& text : UnsealReports("tap", probe_, files, report_)) {
      absl::string_view file;
      TapParser tap;
      for (absl::string_view line : absl::StrSplit(text, '\n')) {
        if (absl::ConsumePrefix(&line, "| ")) {
          tap.Add(line);
        } else if (absl::ConsumePrefix(&line, "file ")) {
          file = line;
        } else if (absl::ConsumePrefix(&line, "exit ")) {
          AddFile(file, std::exchange(tap, {}), line == "0", report_);
        } else if (line == "start") {
          report_.RunnerStarted();
        } else if (line == "end") {
          report_.RunnerEnded();
        }
      }
    }
  }

 private:
  const Probe& probe_;
  ReportBuilder& report_;
};

class Tap final : public JsRunner {
 public:
  Tap() : JsRunner("tap") {}

  std::unique_ptr<ReportReader> MakeReader(const Project& /*project*/, const Probe& probe,
                                           ReportBuilder& report) const override {
    return std::make_unique<Reader>(probe, report);
  }

  std::optional<std::string> WithControls(const Project& project, absl::string_view path,
                                          absl::string_view content,
                                          const NewControlName& new_name) const override {
    return WithJsControls(project, path, content, {.module = "tap", .argument = TestArgument::kTap},
                          new_name);
  }
};

const Register<Tap> kTapFramework("tap");

}  // namespace
}  // namespace fixrunner::orchestrator
