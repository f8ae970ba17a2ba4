#pragma once

#include <atomic>
#include <stop_token>

#include "orchestrator/evals/facilities.h"

namespace fixrunner::orchestrator {

// A task whose source is stored, ready for its samples.
struct OpenTask {
  int position = 0;
  v1::EvalTask task;
  PreparedJob prepared;
  // Held so that its runs share it.
  std::shared_ptr<SharedTests> baseline;
  // What its runs have shown so far.
  mutable std::atomic<bool> has_installed = false;
  mutable std::atomic<bool> cannot_install = false;
};

// Queues an evaluation's samples, and stores their results. Safe to use from any thread.
class Sampler {
 public:
  // How many runs a sample gets, if each ends in an infrastructure error or a failed install.
  static constexpr int kTries = 3;

  // The evaluation must outlive this.
  Sampler(const EvalFacilities& facilities, const v1::Eval& eval, std::stop_token stop)
      : facilities_(facilities), eval_(eval), stop_(std::move(stop)) {}

  // Sample 0 is the check. `result` is what was stored: a run that it names is carried on, or its
  // verdict taken, and never repeated. The result has no verdict if `stop` came first.
  absl::StatusOr<v1::SampleResult> Take(const OpenTask& open, int sample, v1::SampleResult result);

  // Stores the verdict of a result's run, after cancelling it if it has none.
  absl::Status Abandon(int position, int sample, v1::SampleResult result);

  // The diff that a sample is given. Null if its engine takes none, or the task lacks it.
  const std::string* PatchOf(const v1::EvalTask& task, int sample) const;
  // The second result of a row's sample, for as long as its tests have not run.
  v1::SwebenchGrade UntestedGrade(const v1::EvalTask& task, int sample) const;

 private:
  v1::Engine EngineOf(int sample) const;
  Job JobOf(const OpenTask& open, int sample, const std::string& run_id) const;
  // The run as it stands when it has ended, or `stop` has come.
  absl::StatusOr<v1::Run> Run(const Job& job);
  void Note(const v1::Run& run, v1::SampleResult& result) const;

  const EvalFacilities facilities_;
  const v1::Eval& eval_;
  const std::stop_token stop_;
};

}  // namespace fixrunner::orchestrator
