#include "executor/proxy/shared_lookups.h"

#include <future>
#include <map>
#include <memory>
#include <mutex>

#include "absl/time/clock.h"

namespace fixrunner::executor {
namespace {

class Lookups {
 public:
  using Answer = Resolver::result_type;

  Lookups(Resolver resolver, absl::Duration lifetime)
      : resolver_(std::move(resolver)), lifetime_(lifetime) {}

  Answer Resolve(const std::string& host) {
    std::unique_lock lock(mutex_);
    const absl::Time now = absl::Now();
    std::erase_if(by_host_, [&](const auto& entry) { return entry.second.ends <= now; });
    const auto [place, is_first] = by_host_.try_emplace(host);
    Lookup& lookup = place->second;
    if (!is_first) {
      const std::shared_future<Answer> answer = lookup.answer;
      lock.unlock();
      return answer.get();
    }
    std::promise<Answer> promise;
    lookup.answer = promise.get_future().share();
    lock.unlock();
    Answer answer = resolver_(host);
    promise.set_value(answer);
    lock.lock();
    const bool is_kept = answer.ok() && by_host_.size() <= kMaxNames;
    lookup.ends = is_kept ? absl::Now() + lifetime_ : absl::InfinitePast();
    return answer;
  }

 private:
  static constexpr size_t kMaxNames = 256;

  struct Lookup {
    std::shared_future<Answer> answer;
    absl::Time ends = absl::InfiniteFuture();
  };

  const Resolver resolver_;
  const absl::Duration lifetime_;
  std::mutex mutex_;
  std::map<std::string, Lookup> by_host_;  // Guarded by mutex_.
};

}  // namespace

Resolver WithSharedLookups(Resolver resolver, absl::Duration lifetime) {
  return std::bind_front(&Lookups::Resolve,
                         std::make_shared<Lookups>(std::move(resolver), lifetime));
}

}  // namespace fixrunner::executor
