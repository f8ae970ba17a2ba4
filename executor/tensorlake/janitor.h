#pragma once

#include <condition_variable>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "executor/tensorlake/lifecycle.h"
#include "fixrunner/v1/tensorlake.pb.h"

namespace fixrunner::executor::tensorlake {

// Sees to it that nothing is left at the service. Each sandbox and snapshot is a Debt on disk from
// before it exists until it is gone. One that nobody claims is removed in the background, with
// retries, also by a later executor. Safe to use from any thread.
class Janitor {
 public:
  // Keeps the janitor away from a debt. The janitor must outlive it.
  class Claim {
   public:
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // Call Save after a change.
    v1::Debt& debt() { return debt_; }
    absl::Status Save() const;
    // Removes the thing from the service now. On failure that is left to the janitor.
    absl::Status Settle();
    // For a thing that is known not to exist.
    void Forget();

   private:
    friend class Janitor;
    Claim(Janitor& janitor, v1::Debt debt);

    Janitor& janitor_;
    const std::filesystem::path file_;
    v1::Debt debt_;
    bool owed_ = true;
  };

  // Takes up the debts in the folder `ledger`. `cache` has the folders of cached snapshots.
  Janitor(const Lifecycle& lifecycle, std::filesystem::path ledger, std::filesystem::path cache);
  // Has a last, brief try at what is due.
  ~Janitor();

  absl::StatusOr<std::unique_ptr<Claim>> Record(v1::Debt debt);

  // Tries now all that is due, and the sandboxes kept before `cutoff`. Gives the number of those.
  absl::StatusOr<int> Prune(absl::Time cutoff);
  // How many things that are known to exist have withstood their removal.
  int Overdue();

 private:
  struct Owed {
    v1::Debt debt;
    int failures = 0;
    absl::Time next_try = absl::InfinitePast();
  };
  struct Round {
    // Also those whose next try is later.
    bool hurry = false;
    absl::Time kept_before = absl::InfinitePast();
    std::stop_token stop;
  };

  bool IsDue(const Owed& owed, const Round& round) const;
  // Gives the number of kept sandboxes that went, or the first failure.
  absl::StatusOr<int> Sweep(const Round& round);
  // False: it was not found, but may yet appear.
  absl::StatusOr<bool> Remove(const v1::Debt& debt, const RetryPolicy& retry) const;
  absl::StatusOr<std::vector<std::string>> Identify(const v1::Debt& debt,
                                                    const RetryPolicy& retry) const;
  void SweepUntil(const std::stop_token& stop);

  const Lifecycle& lifecycle_;
  const std::filesystem::path ledger_;
  const std::filesystem::path cache_;

  std::mutex sweeping_;  // Held through a sweep, and taken before mutex_.
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::filesystem::path, Owed> unclaimed_;  // By file. Guarded by mutex_.
  bool has_news_ = false;                            // Guarded by mutex_.
  std::jthread sweeper_;
};

}  // namespace fixrunner::executor::tensorlake
