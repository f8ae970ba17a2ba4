#include "executor/tensorlake/provisioning.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/ids.h"
#include "common/pause.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::executor::tensorlake {
namespace {

constexpr absl::Duration kLongestWait = absl::Minutes(5);

// Records the resource, and asks for it.
absl::StatusOr<Provisioned> Acquire(
    ResourceTracker& tracker, const std::function<RemoteResource()>& describe,
    const std::function<absl::StatusOr<RemoteState>(const RemoteResource&)>& ask,
    const std::stop_token& stop) {
  Provisioned made;
  RETURN_IF_ERROR(Retry({.stop = stop}, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(std::unique_ptr<ResourceTracker::Handle> handle, tracker.Record(describe()));
    absl::StatusOr<RemoteState> state = ask(handle->resource());
    const absl::Status& status = state.status();
    // It may have been made, so the record stays.
    if (absl::IsUnavailable(status) || absl::IsInternal(status) || absl::IsCancelled(status))
      return status;
    if (!status.ok()) {
      handle->Forget();
      return absl::IsNotFound(status) ? FailedPrecondition(status.message()) : status;
    }
    handle->resource().set_id(state->id);
    made = {*std::move(state), std::move(handle)};
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(made.handle->Save());
  return made;
}

absl::Status NotReady(absl::string_view thing, const RemoteState& state) {
  return absl::InternalError(
      absl::StrCat("Tensorlake's ", thing, " did not get ready: its status is ",
                   Quoted(state.status), state.reason.empty() ? "" : ", for the reason ",
                   state.reason.empty() ? "" : Quoted(state.reason)));
}

// Updates the state for as long as `is_under_way` holds for it, within reason.
absl::Status Poll(RemoteState& state, const std::function<bool()>& is_under_way,
                  const std::function<absl::StatusOr<RemoteState>()>& look,
                  const std::stop_token& stop) {
  const absl::Time deadline = absl::Now() + kLongestWait;
  for (absl::Duration pause = absl::Milliseconds(10); is_under_way() && absl::Now() < deadline;
       pause = std::min(2 * pause, absl::Seconds(1))) {
    if (!Pause(absl::ToChronoMilliseconds(pause), stop)) return absl::CancelledError();
    ASSIGN_OR_RETURN(state, look());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Provisioned> ProvisionSandbox(const Lifecycle& lifecycle, ResourceTracker& tracker,
                                             const std::string& name_stem,
                                             const std::string& snapshot_id,
                                             const std::stop_token& stop) {
  const auto describe = [&] {
    RemoteResource resource;
    resource.set_kind(RemoteResource::KIND_SANDBOX);
    if (!name_stem.empty()) resource.set_name(absl::StrCat(name_stem, "-", RandomHex(2)));
    for (const std::string& address : NewMark()) resource.add_mark(address);
    return resource;
  };
  const auto ask = [&](const RemoteResource& resource) {
    return lifecycle.CreateSandbox(
        {resource.name(), snapshot_id, {resource.mark().begin(), resource.mark().end()}}, stop);
  };
  ASSIGN_OR_RETURN(Provisioned sandbox, Acquire(tracker, describe, ask, stop));
  RemoteState& state = sandbox.state;
  const auto look = [&] { return lifecycle.GetSandbox(state.id, {.stop = stop}); };
  // A create that ends with `timeout` has only stopped waiting: the sandbox is still queued.
  const auto is_queued = [&] { return state.status == "pending" || state.status == "timeout"; };
  RETURN_IF_ERROR(Poll(state, is_queued, look, stop));
  if (state.status == "running" && state.url.empty()) {
    ASSIGN_OR_RETURN(state, look());
  }
  if (state.status != "running") return NotReady("sandbox", state);
  return sandbox;
}

absl::StatusOr<Provisioned> ProvisionSnapshot(const Lifecycle& lifecycle, ResourceTracker& tracker,
                                              const std::string& sandbox_id,
                                              const std::stop_token& stop) {
  const auto describe = [&] {
    RemoteResource resource;
    resource.set_kind(RemoteResource::KIND_SNAPSHOT);
    resource.set_source_sandbox_id(sandbox_id);
    return resource;
  };
  const auto ask = [&](const RemoteResource&) -> absl::StatusOr<RemoteState> {
    absl::StatusOr<std::string> id = lifecycle.StartSnapshot(sandbox_id, stop);
    // A second snapshot of this sandbox could not be told from a lost first.
    if (absl::IsUnavailable(id.status())) return absl::InternalError(id.status().message());
    RETURN_IF_ERROR(id.status());
    return RemoteState{.id = *std::move(id)};
  };
  ASSIGN_OR_RETURN(Provisioned snapshot, Acquire(tracker, describe, ask, stop));
  RemoteState& state = snapshot.state;
  // One that is `local_ready` can be restored, but is not known to outlive its sandbox.
  RETURN_IF_ERROR(Poll(
      state, [&] { return state.status != "completed" && state.status != "failed"; },
      [&] { return lifecycle.GetSnapshot(state.id, stop); }, stop));
  if (state.status != "completed") return NotReady("snapshot", state);
  return snapshot;
}

}  // namespace fixrunner::executor::tensorlake
