#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "orchestrator/verdict/test_report.h"

namespace fixrunner::orchestrator {

// Gathers results that come from untrusted code into a TestReport of bounded size. Text is made
// valid UTF-8, long ids and messages are shortened, and a repeated id gains " (2)", " (3)" and so
// on. Past a million tests the report is incomplete.
class ReportBuilder {
 public:
  struct Test {
    // With no timing, colour, line or running number in it.
    absl::string_view id;
    v1::TestResult::Status status;
    // Relative to the root. Empty if the framework does not say.
    absl::string_view file = {};
    absl::string_view message = {};
    // It was run again after a failure. Add it once, with the status of its last try.
    bool retried = false;
    // These two are as in v1::TestResult.
    std::vector<absl::string_view> printed_names = {};
    bool expected_to_fail = false;
  };

  void Add(const Test& test);
  // A failure of a whole group of tests; see TestReport::failed_groups.
  void AddFailedGroup(const Test& failure, absl::string_view prefix_of_its_tests);

  // A report is complete if a framework started, each start has its end, and nothing was damaged.
  void FrameworkStarted() { ++starts_; }
  void FrameworkEnded() { ++ends_; }
  void MarkDamaged() { damaged_ = true; }

  TestReport Finish() &&;

 private:
  TestReport report_;
  absl::flat_hash_map<std::string, int> uses_of_id_;
  size_t id_bytes_ = 0;
  size_t message_bytes_ = 0;
  int starts_ = 0;
  int ends_ = 0;
  bool damaged_ = false;
};

}  // namespace fixrunner::orchestrator
