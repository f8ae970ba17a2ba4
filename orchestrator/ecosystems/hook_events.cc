#include "orchestrator/ecosystems/hook_events.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/str_split.h"
#include "common/lenient_json.h"

namespace fixrunner::orchestrator {
namespace {

using lenient::TextAt;

constexpr size_t kMaxEventBytes = 1 << 20;

v1::TestResult::Status StatusNamed(absl::string_view name) {
  if (name == "passed") return v1::TestResult::STATUS_PASSED;
  return name == "skipped" ? v1::TestResult::STATUS_SKIPPED : v1::TestResult::STATUS_FAILED;
}

// False if the event is malformed or out of place.
bool AddEvent(absl::string_view line, bool& running, ReportBuilder& report) {
  const auto event =
      nlohmann::json::parse(line.begin(), line.end(), nullptr, /*allow_exceptions=*/false);
  const std::string& kind = TextAt(event, "event");
  if (kind == "start") {
    report.FrameworkStarted();
    return !std::exchange(running, true);
  }
  if (!running) return false;
  ReportBuilder::Test test{TextAt(event, "id"), StatusNamed(TextAt(event, "status")),
                           TextAt(event, "file"), TextAt(event, "message"),
                           lenient::At(event, "retried") == true};
  test.expected_to_fail = lenient::At(event, "expected_to_fail") == true;
  for (const nlohmann::json& name : lenient::ListAt(event, "printed_names")) {
    if (name.is_string()) test.printed_names.emplace_back(name.get_ref<const std::string&>());
  }
  if (kind == "test") {
    report.Add(test);
  } else if (kind == "group_failed") {
    report.AddFailedGroup(test, TextAt(event, "prefix"));
  } else if (kind == "end") {
    report.FrameworkEnded();
    running = false;
  } else {
    return false;
  }
  return true;
}

}  // namespace

void AddHookEvents(absl::string_view text, ReportBuilder& report) {
  bool running = false;
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    if (line.size() > kMaxEventBytes || !AddEvent(line, running, report)) {
      report.MarkDamaged();
    }
  }
}

std::unique_ptr<ReportReader> ReadHookEvents(const std::string& framework, ReportBuilder& report) {
  return ReadAtEnd([prefix = framework + "-", &report](const ReportFiles& files) {
    for (const auto& [name, file] : files.reports) {
      if (name.starts_with(prefix) && name.ends_with(".jsonl"))
        AddHookEvents(file.content(), report);
    }
  });
}

}  // namespace fixrunner::orchestrator
