// Node's tap, from 12. Ids are `file > test > subtest`. Assertions outside any test are the file's.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/node/framework.h"
#include "orchestrator/ecosystems/tap_parser.h"

namespace fixrunner::orchestrator {
namespace {

constexpr auto kFailed = v1::TestResult::STATUS_FAILED;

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
      has_failed_test |= point.status == kFailed;
    } else if (point.status == kFailed && !own_failure) {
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
    report.AddFailedGroup({file, kFailed, file, *own_failure}, prefix);
  } else if (!has_tests && !tap.points().empty()) {
    report.Add({file, v1::TestResult::STATUS_PASSED, file});
  }
}

// hooks/tap.hook.cjs has the format.
void AddTapReport(absl::string_view text, ReportBuilder& report) {
  absl::string_view file;
  TapParser tap;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::ConsumePrefix(&line, "| ")) {
      tap.Add(line);
    } else if (absl::ConsumePrefix(&line, "file ")) {
      file = line;
    } else if (absl::ConsumePrefix(&line, "exit ")) {
      AddFile(file, std::exchange(tap, {}), line == "0", report);
    } else if (line == "start") {
      report.FrameworkStarted();
    } else if (line == "end") {
      report.FrameworkEnded();
    }
  }
}

const RegisterJs kTapFramework("tap", {.module = "tap", .argument = TestArgument::kTap},
                               AddTapReport);

}  // namespace
}  // namespace fixrunner::orchestrator
