#include "orchestrator/swebench/grading.h"

#include <re2/re2.h>

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/text.h"
#include "orchestrator/swebench/log_parsers.h"

namespace fixrunner::orchestrator {
namespace {

using Grade = v1::SwebenchGrade;
using ListedIds = google::protobuf::RepeatedPtrField<std::string>;

constexpr absl::string_view kOutputBegins = ">>>>> Start Test Output";
constexpr absl::string_view kOutputEnds = ">>>>> End Test Output";
constexpr absl::string_view kExitCodeIs = ">>>>> Test Exit Code: ";
constexpr absl::string_view kMarksOfFailure[] = {">>>>> Patch Apply Failed", ">>>>> Reset Failed",
                                                 ">>>>> Tests Errored", ">>>>> Tests Timed Out"};

bool CountsAsPass(absl::string_view status) { return status == "PASSED" || status == "XFAIL"; }

// An id that was cut inside its brackets stands for those that begin with it, if they agree.
std::optional<absl::string_view> LoggedStatus(const std::string& id, const LoggedTests& tests) {
  auto match = tests.by_id.lower_bound(id);
  if (match != tests.by_id.end() && match->first == id) return match->second.status;
  if (std::ranges::count(id, '[') <= std::ranges::count(id, ']')) return std::nullopt;
  const LoggedTests::Entry* first = nullptr;
  for (; match != tests.by_id.end() && match->first.starts_with(id); ++match) {
    const LoggedTests::Entry& entry = match->second;
    if (first != nullptr && CountsAsPass(first->status) != CountsAsPass(entry.status)) {
      return std::nullopt;
    }
    if (first == nullptr || entry.position < first->position) first = &entry;
  }
  if (first == nullptr) return std::nullopt;
  return first->status;
}

// A test whose status is no known word is in neither part.
v1::SwebenchLog::Tests SortListed(const ListedIds& ids, const LoggedTests& tests, bool fail_only,
                                  bool may_skip) {
  v1::SwebenchLog::Tests sorted;
  for (const std::string& id : ids) {
    if (fail_only) {
      const auto found = tests.by_id.find(id);
      const bool failed = found != tests.by_id.end() && found->second.status == "FAILED";
      *(failed ? sorted.add_failure() : sorted.add_success()) = id;
      continue;
    }
    const absl::string_view status = LoggedStatus(id, tests).value_or("FAILED");
    if (CountsAsPass(status) || (may_skip && status == "SKIPPED")) {
      sorted.add_success(id);
    } else if (status == "FAILED" || status == "ERROR" || status == "SKIPPED") {
      sorted.add_failure(id);
    }
  }
  return sorted;
}

LoggedTests AsLogged(absl::Span<const v1::TestResult> results) {
  LoggedTests tests;
  for (const v1::TestResult& result : results) {
    const absl::string_view status = result.status() == v1::TestResult::STATUS_PASSED    ? "PASSED"
                                     : result.status() == v1::TestResult::STATUS_SKIPPED ? "SKIPPED"
                                                                                         : "FAILED";
    tests.Set(result.id(), status);
    for (const std::string& name : result.printed_names()) tests.Set(name, status);
  }
  return tests;
}

LoggedTests ParseBetweenMarkers(absl::string_view output, const LogParser& parser) {
  absl::string_view region = output.substr(output.find(kOutputBegins) + kOutputBegins.size());
  region = region.substr(0, region.find(kOutputBegins));
  LoggedTests tests = parser.parse(region.substr(0, region.find(kOutputEnds)));
  return tests.by_id.empty() && tests.fatal_line.empty() ? parser.parse(output) : tests;
}

// Empty if they are sound.
std::string FaultOfMarkers(absl::string_view output) {
  for (const absl::string_view mark : kMarksOfFailure) {
    if (absl::StrContains(output, mark))
      return absl::StrCat("The output holds ", Quoted(mark), ".");
  }
  for (const absl::string_view mark : {kOutputBegins, kOutputEnds}) {
    if (!absl::StrContains(output, mark))
      return absl::StrCat("The output lacks ", Quoted(mark), ".");
  }
  return "";
}

// The same.
std::string FaultOfResults(const std::string& output, const LoggedTests& tests) {
  static const RE2& count_of_tests = PythonPattern(
      R"((?m)Executed [1-9]\d* of \d|TOTAL: [1-9]\d* (?:SUCCESS|FAILED)|[1-9]\d* passing)"
      R"(|Tests:\s+[1-9]|Test Suites:\s+(?:\d+ \w+, )*[1-9]\d* total|^# tests [1-9])"
      R"(|[1-9]\d* specs?, \d+ failure|': ok$)");
  static const RE2& exit_code = PythonPattern(R"(>>>>> Test Exit Code:\s*-?0*(\d+))");
  if (tests.by_id.empty()) {
    return RE2::PartialMatch(output, count_of_tests) ? "" : "The output has no test's result.";
  }
  std::string code;
  const bool shows_failure = std::ranges::any_of(tests.by_id, [](const auto& test) {
    return test.second.status == "FAILED" || test.second.status == "ERROR";
  });
  if (shows_failure || !RE2::PartialMatch(output, exit_code, &code) || code == "0") return "";
  return absl::StrCat("The tests exited with ", code, ", though the output shows no failure.");
}

std::string DescribeListed(const v1::SwebenchLog::Tests& sorted, absl::string_view list,
                           const LoggedTests& tests) {
  if (sorted.failure().empty()) return "";
  const std::string& id = sorted.failure(0);
  return absl::StrCat(Counted(sorted.failure_size(), "test"), " of ", list,
                      " did not succeed: ", Quoted(id), " is ",
                      LoggedStatus(id, tests).value_or("not in the output"), ". ");
}

}  // namespace

v1::SwebenchGrade GradeOf(Grade::Outcome outcome, absl::string_view reason) {
  Grade grade;
  grade.set_outcome(outcome);
  grade.set_reason(ToValidUtf8(absl::StripAsciiWhitespace(reason)));
  return grade;
}

void AskForEveryResult(const v1::SwebenchRow& row, v1::Argv& test) {
  auto& words = *test.mutable_words();
  const auto pytest = std::ranges::find_if(words, [](const std::string& word) {
    const std::string name = word.substr(word.rfind('/') + 1);
    return name == "pytest" || name == "py.test";
  });
  const auto chooses = [](const std::string& word) {
    return word.starts_with("-r") || word == "--";
  };
  if (FindLogParser(row) == nullptr || pytest == words.end() ||
      std::any_of(pytest, words.end(), chooses)) {
    return;
  }
  test.add_words("-rA");
}

std::string MarkedTestOutput(absl::string_view output, const v1::Exit& exit) {
  constexpr int kKilled = 137;
  const std::string log = absl::StrCat("+ : '", kOutputBegins, "'\n", output,
                                       output.empty() || output.back() == '\n' ? "" : "\n");
  if (exit.outcome() == v1::OUTCOME_TIMED_OUT) {
    return absl::StrCat(log, "\nTimeout error: ", exit.duration_ms() / 1000, " seconds exceeded.");
  }
  return absl::StrCat(log, "+ : '", kOutputEnds, "'\n", kExitCodeIs,
                      exit.has_code() ? exit.code() : kKilled, "\n");
}

v1::SwebenchGrade GradeLog(const v1::SwebenchRow& row, absl::Span<const v1::TestResult> results,
                           v1::SwebenchLog& log) {
  const std::string output = absl::StrReplaceAll(log.test_output(), {{"\r\n", "\n"}, {"\r", "\n"}});
  if (const std::string fault = FaultOfMarkers(output); !fault.empty()) {
    return GradeOf(Grade::OUTCOME_INVALID_LOG, fault);
  }
  const LogParser* parser = FindLogParser(row);
  const LoggedTests tests = parser ? ParseBetweenMarkers(output, *parser) : AsLogged(results);
  if (!tests.fatal_line.empty()) {
    return GradeOf(Grade::OUTCOME_ERROR,
                   absl::StrCat("SWE-bench's parser fails at ", Quoted(tests.fatal_line), "."));
  }
  std::string note;
  if (parser == nullptr) {
    note = absl::StrCat("fixrunner's own per-test results stand in for the log parser ",
                        row.log_parser().empty() ? "of " + row.repo() : row.log_parser(), ".");
  }
  if (const std::string fault = FaultOfResults(output, tests); !fault.empty()) {
    return GradeOf(Grade::OUTCOME_INVALID_LOG, absl::StrCat(fault, " ", note));
  }
  *log.mutable_fail_to_pass() =
      SortListed(row.fail_to_pass(), tests, row.fail_only(), /*may_skip=*/false);
  *log.mutable_pass_to_pass() =
      SortListed(row.pass_to_pass(), tests, row.fail_only(), /*may_skip=*/true);
  const std::string failures = DescribeListed(log.fail_to_pass(), "FAIL_TO_PASS", tests) +
                               DescribeListed(log.pass_to_pass(), "PASS_TO_PASS", tests);
  return GradeOf(failures.empty() ? Grade::OUTCOME_RESOLVED : Grade::OUTCOME_UNRESOLVED,
                 failures + note);
}

}  // namespace fixrunner::orchestrator
