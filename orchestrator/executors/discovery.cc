#include "orchestrator/executors/discovery.h"

#include "absl/strings/match.h"
#include "common/addresses.h"
#include "common/pause.h"

namespace fixrunner::orchestrator {
namespace {

constexpr std::chrono::seconds kResolvePeriod(2);

}  // namespace

Discovery::Discovery(std::vector<std::string> targets, ExecutorAccess access,
                     std::function<void()> on_change)
    : access_(std::move(access)),
      on_change_(std::move(on_change)),
      resolver_([this, targets = std::move(targets)](const std::stop_token& stop) {
        do {
          for (const std::string& target : targets) Refresh(target);
        } while (Pause(kResolvePeriod, stop));
      }) {}

std::vector<std::shared_ptr<const Endpoint>> Discovery::endpoints() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const Endpoint>> all;
  for (const auto& [target, endpoints] : by_target_) {
    for (const auto& [address, endpoint] : endpoints) all.push_back(endpoint);
  }
  return all;
}

void Discovery::Refresh(const std::string& target) {
  std::vector<std::string> addresses = {target};
  std::string name;
  if (!absl::StartsWith(target, "unix:")) {
    const HostPort named = ParseHostPort(target).value();
    absl::StatusOr<std::vector<std::string>> found = ResolveWithSystem(named.host);
    // The executors outlast a failure of DNS.
    if (!found.ok()) return;
    name = named.host;
    addresses = *std::move(found);
    for (std::string& address : addresses) address = HostPort{address, named.port}.ToString();
  }

  Endpoints former;  // Outlives the lock, since an endpoint waits for its thread.
  {
    const std::lock_guard lock(mutex_);
    Endpoints& endpoints = by_target_[target];
    former.swap(endpoints);
    for (const std::string& address : addresses) {
      std::shared_ptr<const Endpoint>& known = former[address];
      if (known == nullptr) known = std::make_shared<Endpoint>(address, name, access_, on_change_);
      endpoints[address] = known;
    }
  }
  on_change_();
}

}  // namespace fixrunner::orchestrator
