#include "orchestrator/executors/roster.h"

#include "absl/strings/match.h"
#include "common/addresses.h"
#include "common/pause.h"

namespace fixrunner::orchestrator {
namespace {

constexpr std::chrono::seconds kResolvePeriod(2);

}  // namespace

Roster::Roster(std::vector<std::string> targets, ExecutorAccess access,
               std::function<void()> on_change)
    : access_(std::move(access)),
      on_change_(std::move(on_change)),
      resolver_([this, targets = std::move(targets)](const std::stop_token& stop) {
        do {
          for (const std::string& target : targets) Refresh(target);
        } while (Pause(kResolvePeriod, stop));
      }) {}

std::vector<std::shared_ptr<const Member>> Roster::members() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const Member>> all;
  for (const auto& [target, members] : by_target_) {
    for (const auto& [address, member] : members) all.push_back(member);
  }
  return all;
}

void Roster::Refresh(const std::string& target) {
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

  Members former;  // Outlives the lock, since a member waits for its thread.
  {
    const std::lock_guard lock(mutex_);
    Members& members = by_target_[target];
    former.swap(members);
    for (const std::string& address : addresses) {
      std::shared_ptr<const Member>& known = former[address];
      if (known == nullptr) known = std::make_shared<Member>(address, name, access_, on_change_);
      members[address] = known;
    }
  }
  on_change_();
}

}  // namespace fixrunner::orchestrator
