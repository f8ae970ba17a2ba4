#include "orchestrator/runs/journal.h"

#include <algorithm>

#include "api/rules/clock.h"
#include "common/text.h"
#include "orchestrator/patches/format_diff.h"

namespace fixrunner::orchestrator {

absl::StatusOr<v1::Attempt> Journal::Begin(v1::Phase phase) {
  v1::Attempt attempt;
  attempt.set_number(phase == v1::PHASE_INSTALL ? 0 : ++last_number_);
  attempt.set_phase(phase);
  attempt.set_status(v1::RUN_STATUS_RUNNING);
  *attempt.mutable_created_at() = TimestampNow();
  RETURN_IF_ERROR(Save(attempt));
  return attempt;
}

absl::Status Journal::AddCheck(v1::Attempt& attempt, v1::Check::Kind kind,
                               v1::CommandResult command, int round) {
  v1::Check& check = *attempt.add_checks();
  check.set_kind(kind);
  check.set_round(round);
  *check.mutable_command() = std::move(command);
  return Save(attempt);
}

absl::Status Journal::AddTests(v1::Attempt& attempt, const std::vector<v1::TestResult>& tests) {
  if (tests.empty()) return absl::OkStatus();
  const auto count = [&](v1::TestResult::Status status) {
    return static_cast<int>(std::ranges::count(tests, status, &v1::TestResult::status));
  };
  attempt.mutable_tests()->set_passed(count(v1::TestResult::STATUS_PASSED));
  attempt.mutable_tests()->set_failed(count(v1::TestResult::STATUS_FAILED));
  attempt.mutable_tests()->set_skipped(count(v1::TestResult::STATUS_SKIPPED));
  v1::ListTestsResponse stored;
  stored.mutable_tests()->Add(tests.begin(), tests.end());
  return store_.PutTests(run_id_, attempt.number(), stored);
}

absl::Status Journal::AddPatch(v1::Attempt& attempt, const std::string& summary, const Tree& source,
                               const Change& change) {
  v1::PatchSummary& patch = *attempt.mutable_patch();
  patch.Clear();
  patch.set_summary(ToValidUtf8(summary));
  v1::ReadChangeResponse files;
  for (const auto& [path, file] : change) {
    patch.add_changed_files(ToValidUtf8(path));
    v1::FileChunk& chunk = *files.add_files();
    chunk.set_path(path);
    chunk.set_kind(file ? file->kind() : v1::FILE_KIND_DELETED);
    if (file) chunk.set_data(std::string(file->content()));
  }
  if (!change.empty()) {
    RETURN_IF_ERROR(store_.PutChange(run_id_, attempt.number(), FormatDiff(source, change), files));
  }
  return Save(attempt);
}

absl::StatusOr<v1::Usage> Journal::Spent() {
  ASSIGN_OR_RETURN(const v1::Run run, store_.GetRun(run_id_, /*brief=*/true));
  return run.usage();
}

absl::Status Journal::Warn(const std::string& warning) {
  const std::string text = ToValidUtf8(warning);
  return store_.Amend(run_id_, [&](v1::Run& run) {
    if (std::ranges::count(run.warnings(), text) == 0) run.add_warnings(text);
  });
}

absl::Status Journal::AddNewOutput(CommandLog& log, int attempt_number) {
  for (const v1::Stream stream : {v1::STREAM_STDOUT, v1::STREAM_STDERR}) {
    v1::RunEvent::Output output;
    output.set_attempt_number(attempt_number);
    output.set_stream(stream);
    output.set_text(log.TakeNew(stream));
    if (!output.text().empty()) RETURN_IF_ERROR(store_.AddOutput(run_id_, output));
  }
  return absl::OkStatus();
}

}  // namespace fixrunner::orchestrator
