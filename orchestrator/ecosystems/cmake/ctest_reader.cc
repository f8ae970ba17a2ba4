#include "orchestrator/ecosystems/cmake/ctest_reader.h"

#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/cmake/source.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

using CtestStatus = v1::TestResult::Status;

// CTest goes by a program's exit code, so a test that calls exit(0) halfway passes there. Its log
// shows that GoogleTest or Catch2 began, and never came to its summary.
std::set<std::string, std::less<>> TestsThatLeftEarly(const Tree& written) {
  static const LazyRE2 kName = {R"(^\d+/\d+ Test: (.*))", RE2::Latin1};
  static const LazyRE2 kBegin = {R"(^\[=+\] Running \d+ test|^Filters: )", RE2::Latin1};
  static const LazyRE2 kEnd = {
      R"(\[=+\] \d+ tests? from |={20}|\b(assertions?|test cases?)\b|^<\?xml)", RE2::Latin1};
  std::set<std::string, std::less<>> names;
  for (const auto& [path, file] : written) {
    if (!absl::EndsWith(path, kCtestLog)) continue;
    absl::string_view name;
    bool running = false;
    for (const absl::string_view line : absl::StrSplit(file.content(), '\n')) {
      if (running) {
        if (absl::EndsWith(line, "<end of output>")) names.emplace(name);
        running = !absl::EndsWith(line, "<end of output>") && !HasMatch(line, *kEnd);
      } else if (const std::optional<Captures> named = FirstMatch(line, *kName)) {
        name = (*named)[1];
      } else {
        running = HasMatch(line, *kBegin);
      }
    }
  }
  return names;
}

CtestStatus StatusOfOutcome(absl::string_view outcome) {
  if (absl::StartsWith(outcome, "Passed")) return v1::TestResult::STATUS_PASSED;
  const bool skipped =
      absl::StartsWith(outcome, "Skipped") || absl::StrContains(outcome, "(Disabled)");
  return skipped ? v1::TestResult::STATUS_SKIPPED : v1::TestResult::STATUS_FAILED;
}

class CtestReader final : public ReportReader {
 public:
  CtestReader(const Tree& tree, ReportBuilder& report) : tree_(tree), report_(report) {}

  void OnLine(v1::Stream stream, absl::string_view line) override {
    static const LazyRE2 kResult = {
        R"(^ *(?:\d+/(\d+) +)?Test +#(\d+): (.+?) \.*(?:   |\*\*\*)(\w.*?) +\d+\.\d\d sec$)",
        RE2::Latin1};
    static const LazyRE2 kStart = {R"(^ +Start +\d+: )", RE2::Latin1};
    static const LazyRE2 kSummary = {R"(^\d+% tests passed\b)", RE2::Latin1};
    if (stream != v1::STREAM_STDOUT) return;
    line = line.substr(0, kMaxBytes);
    const std::optional<Captures> result = FirstMatch(line, *kResult);
    if (result && AddResult(*result)) return;
    if (HasMatch(line, *kStart)) {
      is_running_ = true;
      message_ = nullptr;
    } else if (is_running_ && HasMatch(line, *kSummary) && finished_ >= total_) {
      ++session_;
      is_running_ = false;
      total_ = finished_ = 0;
      message_ = nullptr;
    } else if (message_ != nullptr && message_->size() < kMaxBytes && kept_bytes_ < kMaxKeptBytes) {
      absl::StrAppend(message_, "\n", line);
      kept_bytes_ += line.size();
    }
  }

  void Finish(const ReportFiles& files) override {
    if (tests_.empty() && !is_running_) return;
    const CtestSources sources(tree_);
    const auto left_early = TestsThatLeftEarly(files.written);
    report_.FrameworkStarted();
    for (auto& [place, test] : tests_) {
      if (test.status == v1::TestResult::STATUS_PASSED && left_early.contains(test.name)) {
        test.status = v1::TestResult::STATUS_FAILED;
        test.message = "The program exited with 0 before its tests came to their end.";
      }
      report_.Add({test.name, test.status, sources.FileOf(test.name), test.message});
    }
    if (!is_running_ && kept_bytes_ < kMaxKeptBytes * 2) report_.FrameworkEnded();
  }

 private:
  static constexpr size_t kMaxBytes = 4000;
  static constexpr size_t kMaxKeptBytes = size_t{64} << 20;

  struct Test {
    std::string name;
    CtestStatus status;
    std::string message;
  };

  // False for a line of another CTest, which a failing test ran and whose output is shown.
  bool AddResult(const Captures& result) {
    size_t total = total_;
    int number = 0;
    if ((!result[1].empty() && !absl::SimpleAtoi(result[1], &total)) ||
        !absl::SimpleAtoi(result[2], &number) || (total_ != 0 && total != total_) ||
        kept_bytes_ >= kMaxKeptBytes * 2) {
      return false;
    }
    total_ = total;
    is_running_ = true;
    const CtestStatus status = StatusOfOutcome(result[4]);
    const auto [entry, is_new] =
        tests_.try_emplace({session_, number}, Test{std::string(result[3]), status});
    Test& test = entry->second;
    finished_ += is_new ? 1 : 0;
    kept_bytes_ += is_new ? sizeof(Test) + test.name.size() : 0;
    // Of several lines about a test, whether CTest repeated it or it printed one, the worst counts.
    if (status != v1::TestResult::STATUS_PASSED && test.status != v1::TestResult::STATUS_FAILED) {
      test.status = status;
    }
    message_ = status == v1::TestResult::STATUS_FAILED ? &test.message : nullptr;
    if (message_ != nullptr) *message_ = std::string(result[4]);
    return true;
  }

  const Tree& tree_;
  ReportBuilder& report_;
  // By the run of CTest, and their numbers in it.
  std::map<std::pair<int, int>, Test> tests_;
  int session_ = 0;
  bool is_running_ = false;
  size_t total_ = 0;
  size_t finished_ = 0;
  // Where a failed test's output goes. May be null.
  std::string* message_ = nullptr;
  size_t kept_bytes_ = 0;
};

}  // namespace

std::unique_ptr<ReportReader> MakeCtestReader(const Tree& tree, ReportBuilder& report) {
  return std::make_unique<CtestReader>(tree, report);
}

}  // namespace fixrunner::orchestrator
