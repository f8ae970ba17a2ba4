#include "orchestrator/evals/live_tally.h"

#include <algorithm>
#include <set>

#include "common/status.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int kSamplesPerBlock = 128;

}  // namespace

LiveTally::LiveTally(EvalStore& store, const v1::Eval& eval)
    : store_(store),
      id_(eval.id()),
      swebench_rows_(eval.swebench_rows()),
      tasks_per_block_(std::max(1, kSamplesPerBlock / eval.plan().samples())),
      revision_(eval.revision()) {
  for (int position = 0; position < eval.tasks_size(); ++position) {
    if (position % tasks_per_block_ == 0) blocks_.emplace_back();
    blocks_.back().Add(eval.tasks(position));
  }
}

absl::StatusOr<v1::EvalStatistics> LiveTally::Statistics() {
  const std::lock_guard lock(mutex_);
  ASSIGN_OR_RETURN(const StoredEval news, store_.Get(id_, {.since = revision_}));
  std::set<int> changed;
  for (const v1::ResultChange& change : news.eval.changes()) {
    changed.insert(change.position() / tasks_per_block_);
  }
  for (const int block : changed) {
    ASSIGN_OR_RETURN(const StoredEval part, store_.Get(id_, {.offset = block * tasks_per_block_,
                                                             .limit = tasks_per_block_}));
    blocks_[block] = Sums();
    for (const v1::TaskResult& task : part.eval.tasks()) blocks_[block].Add(task);
  }
  revision_ = news.eval.revision();

  Sums all;
  for (const Sums& block : blocks_) all.Add(block);
  return all.Statistics(swebench_rows_);
}

}  // namespace fixrunner::orchestrator
