#include "orchestrator/runs/journal.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "api/rules/clock.h"
#include "api/rules/usage.h"
#include "common/text.h"
#include "orchestrator/patches/format_diff.h"

namespace fixrunner::orchestrator {
namespace {

v1::TestCounts CountsOf(absl::Span<const v1::TestResult> tests) {
  const auto count = [&](v1::TestResult::Status status) {
    return static_cast<int>(std::ranges::count(tests, status, &v1::TestResult::status));
  };
  v1::TestCounts counts;
  counts.set_passed(count(v1::TestResult::STATUS_PASSED));
  counts.set_failed(count(v1::TestResult::STATUS_FAILED));
  counts.set_skipped(count(v1::TestResult::STATUS_SKIPPED));
  return counts;
}

}  // namespace

Journal Journal::OfCandidate(int number) const {
  Journal journal = *this;
  journal.candidate_ = number;
  return journal;
}

absl::Status Journal::AddToResult(const v1::CandidateResult& part) {
  return store_.Amend(
      run_id_, [&](v1::Run& run) { run.mutable_candidates(candidate_ - 1)->MergeFrom(part); });
}

absl::StatusOr<std::optional<Offer>> Journal::RecoverOffer(bool reproduces) {
  const auto is_own = [&](const Candidate& one) {
    return one.number() / kOffersPerCandidate == candidate_ && one.reproduces() == reproduces;
  };
  ASSIGN_OR_RETURN(const std::optional<StoredCandidate> last,
                   store_.GetLastCandidate(run_id_, is_own));
  if (!last) return std::nullopt;
  const Candidate& candidate = last->candidate;
  Offer offer{{.summary = candidate.summary(),
               .warnings = {candidate.warnings().begin(), candidate.warnings().end()}},
              candidate.number() % kOffersPerCandidate};
  offer.proposal.change =
      ChangeOf(candidate.offered().empty() ? last->change.files() : candidate.offered());
  const std::lock_guard lock(shared_->mutex);
  if (candidate.usage().input_tokens() >= shared_->recovered.input_tokens()) {
    shared_->recovered = candidate.usage();
  }
  return offer;
}

bool Journal::HasLostSomeOf(const v1::Usage& spent) const {
  const std::lock_guard lock(shared_->mutex);
  return spent.input_tokens() > shared_->recovered.input_tokens();
}

v1::Usage Journal::UsefulUsage() const {
  const std::lock_guard lock(shared_->mutex);
  v1::Usage useful = shared_->recovered;
  AddUsage(shared_->fresh, useful);
  return useful;
}

absl::StatusOr<Proposal> Journal::FindJudged(int offer) {
  const auto is_it = [&](const Candidate& one) { return one.number() == StoredNumberOf(offer); };
  ASSIGN_OR_RETURN(const std::optional<StoredCandidate> found,
                   store_.GetLastCandidate(run_id_, is_it));
  return found ? Proposal{ChangeOf(found->change.files()), found->candidate.summary()} : Proposal();
}

absl::StatusOr<v1::Attempt> Journal::Begin(v1::Phase phase) {
  v1::Attempt attempt;
  attempt.set_number(phase == v1::PHASE_INSTALL ? 0 : ++shared_->last_number);
  attempt.set_candidate(candidate_);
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

absl::Status Journal::AddCheck(v1::Attempt& attempt, v1::Check::Kind kind,
                               const TestOutcome& outcome, int round, const std::string& subject) {
  v1::Check& check = *attempt.add_checks();
  check.set_kind(kind);
  check.set_round(round);
  check.set_subject(ToValidUtf8(subject));
  check.set_cached(outcome.cached);
  *check.mutable_command() = outcome.command;
  if (kind == v1::Check::KIND_WITHOUT_HUNK) {
    check.mutable_command()->clear_stdout();
    check.mutable_command()->clear_stderr();
  }
  absl::Span<const v1::TestResult> tests = outcome.run.report.tests;
  tests.remove_suffix(outcome.borrowed);
  if (!tests.empty()) *check.mutable_tests() = CountsOf(tests);
  return Save(attempt);
}

absl::Status Journal::AddTests(v1::Attempt& attempt, const TestOutcome& outcome) {
  *attempt.mutable_command() = outcome.command;
  const std::vector<v1::TestResult>& tests = outcome.run.report.tests;
  if (tests.empty()) return Save(attempt);
  *attempt.mutable_tests() = CountsOf(tests);
  v1::ListTestsResponse stored;
  stored.mutable_tests()->Add(tests.begin(), tests.end());
  RETURN_IF_ERROR(store_.PutTests(run_id_, attempt.number(), stored));
  return Save(attempt);
}

absl::Status Journal::End(v1::Attempt& attempt, bool passed, const absl::Status& fault) {
  attempt.set_status(passed ? v1::RUN_STATUS_PASSED : v1::RUN_STATUS_FAILED);
  if (!fault.ok()) attempt.set_status(v1::RUN_STATUS_ERROR);
  RETURN_IF_ERROR(Save(attempt));
  return fault;
}

absl::StatusOr<Candidate> Journal::AddCandidate(const Offer& offer, const Tree& source,
                                                const Change& kept) {
  const Proposal& proposal = offer.proposal;
  StoredCandidate stored;
  Candidate& candidate = stored.candidate;
  candidate.set_number(StoredNumberOf(offer.number));
  candidate.set_reproduces(offer.reproduces);
  candidate.set_summary(ToValidUtf8(proposal.summary));
  candidate.mutable_warnings()->Add(proposal.warnings.begin(), proposal.warnings.end());
  *candidate.mutable_usage() = UsefulUsage();
  if (proposal.change != kept) *candidate.mutable_offered() = ChunksOf(proposal.change);
  *stored.change.mutable_files() = ChunksOf(kept);
  stored.change.set_diff(FormatDiff(source, kept));

  v1::PatchSummary patch;
  patch.set_summary(candidate.summary());
  for (const auto& [path, file] : kept) patch.add_changed_files(ToValidUtf8(path));
  RETURN_IF_ERROR(store_.PutCandidate(run_id_, stored, offer.prompted_by, patch));
  return std::move(candidate);
}

absl::Status Journal::Conclude(Candidate candidate, const Conclusion& conclusion) {
  candidate.set_verdict(conclusion.verdict);
  candidate.set_message(ToValidUtf8(conclusion.message));
  *candidate.mutable_evidence() = conclusion.evidence.value_or(v1::Evidence());
  return store_.UpdateCandidate(run_id_, candidate);
}

absl::Status Journal::Record(v1::TranscriptEntry entry) {
  entry.set_candidate(candidate_);
  const std::lock_guard lock(shared_->mutex);
  AddUsage(entry.usage(), shared_->fresh);
  return store_.AddTranscriptEntry(run_id_, entry);
}

absl::Status Journal::KeepTests(const std::string& key, const TestOutcome& outcome) {
  const TestReport& report = outcome.run.report;
  stored::TestRecord record;
  *record.mutable_command() = outcome.command;
  record.mutable_tests()->Add(report.tests.begin(), report.tests.end());
  for (const auto& [group, prefix] : report.failed_groups) {
    record.add_failed_groups(group);
    record.add_group_prefixes(prefix);
  }
  record.set_expected(report.expected);
  record.set_complete(report.complete);
  record.set_unselected_failures(report.unselected_failures);
  record.mutable_unmatched()->Add(report.unmatched.begin(), report.unmatched.end());
  if (outcome.source) record.set_report_source(static_cast<int>(*outcome.source));
  record.mutable_touched()->Add(outcome.touched.begin(), outcome.touched.end());
  record.set_error(outcome.run.error);
  return store_.PutTestRecord(run_id_, key, record);
}

absl::StatusOr<std::optional<TestOutcome>> Journal::FindTests(const std::string& key) {
  ASSIGN_OR_RETURN(const std::optional<stored::TestRecord> record, store_.FindTestRecord(key));
  if (!record) return std::nullopt;
  TestOutcome outcome{
      .command = record->command(),
      .run = {.exit = record->command().exit(),
              .report = {.tests = {record->tests().begin(), record->tests().end()},
                         .expected = record->expected(),
                         .complete = record->complete(),
                         .unselected_failures = record->unselected_failures(),
                         .unmatched = {record->unmatched().begin(), record->unmatched().end()}},
              .error = record->error()},
      .touched = {record->touched().begin(), record->touched().end()}};
  for (int i = 0; i < record->failed_groups_size(); ++i) {
    outcome.run.report.failed_groups.emplace(record->failed_groups(i), record->group_prefixes(i));
  }
  if (record->has_report_source()) {
    outcome.source = static_cast<ReportSource>(record->report_source());
  }
  return outcome;
}

absl::Status Journal::Warn(const std::string& warning) {
  const std::string text = ToValidUtf8(
      candidate_ == 0 ? warning : absl::StrCat("Candidate ", candidate_, ": ", warning));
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
