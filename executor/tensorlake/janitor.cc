#include "executor/tensorlake/janitor.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "absl/time/clock.h"
#include "common/files.h"
#include "common/ids.h"
#include "common/status.h"
#include "executor/local/workspace_root.h"

namespace fixrunner::executor::tensorlake {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kRoundInterval(1);
constexpr absl::Duration kLongestBackoff = absl::Minutes(1);
// A request whose answer was lost may take this long to have its effect.
constexpr absl::Duration kLatestArrival = absl::Minutes(15);
// A supervisor kills an executor that takes much longer to stop.
constexpr std::chrono::seconds kLastTry(8);
constexpr absl::Duration kBriefly = absl::Seconds(1);
constexpr char kDraft[] = ".draft";

}  // namespace

Janitor::Claim::Claim(Janitor& janitor, v1::Debt debt)
    : janitor_(janitor), file_(janitor.ledger_ / RandomHex(8)), debt_(std::move(debt)) {}

Janitor::Claim::~Claim() {
  if (!owed_) return;
  const std::lock_guard lock(janitor_.mutex_);
  janitor_.unclaimed_[file_].debt = debt_;
  janitor_.has_news_ = true;
  janitor_.changed_.notify_all();
}

absl::Status Janitor::Claim::Save() const {
  const std::string draft = file_.native() + kDraft;
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC));
  RETURN_IF_ERROR(WriteAll(file.get(), debt_.SerializeAsString()));
  if (fsync(file.get()) != 0 || rename(draft.c_str(), file_.c_str()) != 0) {
    return ErrnoError("cannot record what is held at Tensorlake");
  }
  return absl::OkStatus();
}

absl::Status Janitor::Claim::Settle() {
  ASSIGN_OR_RETURN(const bool gone, janitor_.Remove(debt_, {kBriefly}));
  if (gone) Forget();
  return absl::OkStatus();
}

void Janitor::Claim::Forget() {
  owed_ = false;
  unlink(file_.c_str());
}

Janitor::Janitor(const Lifecycle& lifecycle, fs::path ledger, fs::path cache)
    : lifecycle_(lifecycle), ledger_(std::move(ledger)), cache_(std::move(cache)) {
  for (const fs::path& file : ContentOf(ledger_)) {
    v1::Debt debt;
    if (file.extension() == kDraft) {
      unlink(file.c_str());
    } else if (debt.ParseFromString(ReadFile(file).value_or("")) &&
               debt.kind() != v1::Debt::KIND_UNSPECIFIED) {
      unclaimed_[file].debt = std::move(debt);
    } else {
      spdlog::warn("{} is damaged, so what it names may be left at Tensorlake", file.native());
    }
  }
  sweeper_ = std::jthread(std::bind_front(&Janitor::SweepUntil, this));
}

Janitor::~Janitor() {
  sweeper_.request_stop();
  sweeper_.join();
  std::stop_source give_up;
  const auto last = std::async(std::launch::async, [&] {
    Sweep({.hurry = true, .stop = give_up.get_token()}).IgnoreError();
  });
  last.wait_for(kLastTry);
  give_up.request_stop();
}

absl::StatusOr<std::unique_ptr<Janitor::Claim>> Janitor::Record(v1::Debt debt) {
  debt.set_since_unix_seconds(absl::ToUnixSeconds(absl::Now()));
  std::unique_ptr<Claim> claim(new Claim(*this, std::move(debt)));
  if (const absl::Status saved = claim->Save(); !saved.ok()) {
    claim->Forget();
    return saved;
  }
  return claim;
}

absl::StatusOr<int> Janitor::Prune(absl::Time cutoff) {
  return Sweep({.hurry = true, .kept_before = cutoff});
}

int Janitor::Overdue() {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(std::ranges::count_if(unclaimed_, [](const auto& item) {
    return item.second.failures > 0 && !item.second.debt.id().empty();
  }));
}

bool Janitor::IsDue(const Owed& owed, const Round& round) const {
  const v1::Debt& debt = owed.debt;
  if (debt.kind() == v1::Debt::KIND_KEPT_SANDBOX) {
    return absl::FromUnixSeconds(debt.since_unix_seconds()) <= round.kept_before;
  }
  const bool cached =
      !debt.cache_folder().empty() && access((cache_ / debt.cache_folder()).c_str(), F_OK) == 0;
  return !cached && (round.hurry || owed.next_try <= absl::Now());
}

absl::StatusOr<int> Janitor::Sweep(const Round& round) {
  const std::lock_guard one_at_a_time(sweeping_);
  std::unique_lock lock(mutex_);
  absl::Status outcome;
  int kept = 0;
  // Only a sweep changes or erases an entry, so the iterator lasts through the unlocking.
  for (auto item = unclaimed_.begin(); item != unclaimed_.end() && !round.stop.stop_requested();) {
    const auto current = item++;
    Owed& owed = current->second;
    if (!IsDue(owed, round)) continue;
    lock.unlock();
    const absl::StatusOr<bool> gone =
        Remove(owed.debt, {round.hurry ? kBriefly : absl::ZeroDuration(), round.stop});
    lock.lock();
    if (gone.value_or(false)) {
      kept += owed.debt.kind() == v1::Debt::KIND_KEPT_SANDBOX ? 1 : 0;
      unlink(current->first.c_str());
      unclaimed_.erase(current);
      continue;
    }
    outcome.Update(gone.status());
    if (!gone.ok() && !absl::IsCancelled(gone.status())) {
      spdlog::warn("will try again: {}", std::string(gone.status().message()));
    }
    owed.next_try =
        absl::Now() + std::min(absl::Seconds(1 << std::min(owed.failures++, 6)), kLongestBackoff);
  }
  RETURN_IF_ERROR(outcome);
  return kept;
}

absl::StatusOr<bool> Janitor::Remove(const v1::Debt& debt, const RetryPolicy& retry) const {
  ASSIGN_OR_RETURN(const std::vector<std::string> ids, Identify(debt, retry));
  for (const std::string& id : ids) {
    RETURN_IF_ERROR(debt.kind() == v1::Debt::KIND_SNAPSHOT ? lifecycle_.DeleteSnapshot(id, retry)
                                                           : lifecycle_.Terminate(id, retry));
  }
  return !ids.empty() ||
         absl::Now() > absl::FromUnixSeconds(debt.since_unix_seconds()) + kLatestArrival;
}

absl::StatusOr<std::vector<std::string>> Janitor::Identify(const v1::Debt& debt,
                                                           const RetryPolicy& retry) const {
  if (!debt.id().empty()) return std::vector{debt.id()};
  if (debt.kind() == v1::Debt::KIND_SNAPSHOT)
    return lifecycle_.SnapshotsOf(debt.source_sandbox_id(), retry);
  if (debt.name().empty())
    return lifecycle_.RunningWith({debt.mark().begin(), debt.mark().end()}, retry);
  // A named sandbox that idles is suspended, and so is not among the running.
  const absl::StatusOr<RemoteState> named = lifecycle_.GetSandbox(debt.name(), retry);
  if (absl::IsNotFound(named.status())) return std::vector<std::string>();
  RETURN_IF_ERROR(named.status());
  return std::vector{named->id};
}

void Janitor::SweepUntil(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    Sweep({.stop = stop}).IgnoreError();
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, kRoundInterval, [&] { return std::exchange(has_news_, false); });
  }
}

}  // namespace fixrunner::executor::tensorlake
