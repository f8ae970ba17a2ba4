#include "orchestrator/ecosystems/hook_events.h"

#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace fixrunner::orchestrator {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxLineBytes = 1 << 20;

absl::string_view TextOf(const Json& event, const char* key) {
  const auto field = event.find(key);
  if (field == event.end() || !field->is_string()) return "";
  return field->get_ref<const std::string&>();
}

v1::TestResult::Status StatusNamed(absl::string_view name) {
  if (name == "passed") return v1::TestResult::STATUS_PASSED;
  return name == "skipped" ? v1::TestResult::STATUS_SKIPPED : v1::TestResult::STATUS_FAILED;
}

class HookEventReader final : public ReportReader {
 public:
  HookEventReader(std::string runner, ReportBuilder& report)
      : prefix_(std::move(runner) + "-"), report_(report) {}

  void Finish(const ReportFiles& files) override {
    for (const auto& [name, file] : files.reports) {
      if (!absl::StartsWith(name, prefix_) || !absl::EndsWith(name, ".jsonl")) continue;
      running_ = false;
      for (const absl::string_view line : absl::StrSplit(file.content(), '\n', absl::SkipEmpty())) {
        if (line.size() > kMaxLineBytes ||
            !Take(Json::parse(line.begin(), line.end(), nullptr, /*allow_exceptions=*/false))) {
          report_.MarkDamaged();
        }
      }
    }
  }

 private:
  // False if the event is malformed or out of place.
  bool Take(const Json& event) {
    const absl::string_view kind = TextOf(event, "event");
    if (kind == "start") {
      report_.RunnerStarted();
      return !std::exchange(running_, true);
    }
    if (!running_) return false;
    const ReportBuilder::Test test{TextOf(event, "id"), StatusNamed(TextOf(event, "status")),
                                   TextOf(event, "file"), TextOf(event, "message")};
    if (kind == "test") {
      report_.Add(test);
    } else if (kind == "group_failed") {
      report_.AddFailedGroup(test, TextOf(event, "prefix"));
    } else if (kind == "end") {
      report_.RunnerEnded();
      running_ = false;
    } else {
      return false;
    }
    return true;
  }

  const std::string prefix_;
  ReportBuilder& report_;
  bool running_ = false;
};

}  // namespace

std::unique_ptr<ReportReader> ReadHookEvents(std::string runner, ReportBuilder& report) {
  return std::make_unique<HookEventReader>(std::move(runner), report);
}

}  // namespace fixrunner::orchestrator
