#include "orchestrator/runs/failures.h"

#include <map>

#include "common/text.h"
#include "orchestrator/ecosystems/test_text.h"

namespace fixrunner::orchestrator {

std::string ShortMessage(absl::string_view message) {
  constexpr size_t kMaxMessageBytes = 2000;
  if (message.size() <= kMaxMessageBytes) return std::string(message);
  // Some frameworks put the error first, and others last.
  absl::string_view end = message.substr(message.size() - kMaxMessageBytes / 2);
  if (const size_t line = end.find('\n'); line < end.size() / 2) end.remove_prefix(line + 1);
  return Shortened(message, kMaxMessageBytes / 2) + "\n" + ToValidUtf8(end);
}

void AddFailures(const Tree& tree, const TestReport& report, v1::Evidence& evidence) {
  constexpr int kMaxFailures = 50;
  std::map<absl::string_view, const v1::TestResult*> failed;
  for (const v1::TestResult& test : report.tests) {
    if (test.status() == v1::TestResult::STATUS_FAILED) failed.emplace(test.id(), &test);
  }
  for (const auto* ids : {&evidence.broken(), &evidence.still_failing()}) {
    for (const std::string& id : *ids) {
      if (evidence.failures_size() == kMaxFailures) return;
      v1::Evidence::Failure& failure = *evidence.add_failures();
      failure.set_id(id);
      const auto found = failed.find(id);
      if (found == failed.end()) continue;
      const v1::TestResult& test = *found->second;
      failure.set_message(ShortMessage(test.message()));
      if (!tree.contains(test.file())) continue;
      failure.set_path(test.file());
      failure.set_line(FindTestText(tree, test).line);
    }
  }
}

}  // namespace fixrunner::orchestrator
