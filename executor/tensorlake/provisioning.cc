#include "executor/tensorlake/provisioning.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/ids.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::executor::tensorlake {
namespace {

constexpr absl::Duration kLongestWait = absl::Minutes(5);

// Records the debt, and asks for the thing.
absl::StatusOr<Provisioned> Order(
    Janitor& janitor, const std::function<v1::Debt()>& describe,
    const std::function<absl::StatusOr<RemoteState>(const v1::Debt&)>& ask) {
  Provisioned made;
  RETURN_IF_ERROR(Persist({}, [&]() -> absl::Status {
    ASSIGN_OR_RETURN(std::unique_ptr<Janitor::Claim> claim, janitor.Record(describe()));
    absl::StatusOr<RemoteState> state = ask(claim->debt());
    const absl::Status& status = state.status();
    // It may have been made, so the debt stands.
    if (absl::IsUnavailable(status) || absl::IsInternal(status)) return status;
    if (!status.ok()) {
      claim->Forget();
      return absl::IsNotFound(status) ? absl::FailedPreconditionError(status.message()) : status;
    }
    claim->debt().set_id(state->id);
    made = {*std::move(state), std::move(claim)};
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(made.claim->Save());
  return made;
}

absl::Status NotReady(absl::string_view thing, const RemoteState& state) {
  return absl::InternalError(
      absl::StrCat("Tensorlake's ", thing, " did not get ready: its status is ",
                   Quoted(state.status), state.reason.empty() ? "" : ", for the reason ",
                   state.reason.empty() ? "" : Quoted(state.reason)));
}

// Updates the state for as long as `is_under_way` holds for it, within reason.
absl::Status Follow(RemoteState& state, const std::function<bool()>& is_under_way,
                    const std::function<absl::StatusOr<RemoteState>()>& look) {
  const absl::Time deadline = absl::Now() + kLongestWait;
  for (absl::Duration pause = absl::Milliseconds(10); is_under_way() && absl::Now() < deadline;
       pause = std::min(2 * pause, absl::Seconds(1))) {
    Pause(pause);
    ASSIGN_OR_RETURN(state, look());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Provisioned> ProvisionSandbox(const Lifecycle& lifecycle, Janitor& janitor,
                                             const std::string& name_stem,
                                             const std::string& snapshot_id) {
  const auto describe = [&] {
    v1::Debt debt;
    debt.set_kind(v1::Debt::KIND_SANDBOX);
    if (!name_stem.empty()) debt.set_name(absl::StrCat(name_stem, "-", RandomHex(2)));
    for (const std::string& address : NewMark()) debt.add_mark(address);
    return debt;
  };
  const auto ask = [&](const v1::Debt& debt) {
    return lifecycle.CreateSandbox(
        {debt.name(), snapshot_id, {debt.mark().begin(), debt.mark().end()}});
  };
  ASSIGN_OR_RETURN(Provisioned sandbox, Order(janitor, describe, ask));
  RemoteState& state = sandbox.state;
  const auto look = [&] { return lifecycle.GetSandbox(state.id, {}); };
  RETURN_IF_ERROR(Follow(state, [&] { return state.status == "pending"; }, look));
  if (state.status == "running" && state.url.empty()) {
    ASSIGN_OR_RETURN(state, look());
  }
  if (state.status != "running") return NotReady("sandbox", state);
  return sandbox;
}

absl::StatusOr<Provisioned> ProvisionSnapshot(const Lifecycle& lifecycle, Janitor& janitor,
                                              const std::string& sandbox_id) {
  const auto describe = [&] {
    v1::Debt debt;
    debt.set_kind(v1::Debt::KIND_SNAPSHOT);
    debt.set_source_sandbox_id(sandbox_id);
    return debt;
  };
  const auto ask = [&](const v1::Debt&) -> absl::StatusOr<RemoteState> {
    absl::StatusOr<std::string> id = lifecycle.StartSnapshot(sandbox_id);
    // A second snapshot of this sandbox could not be told from a lost first.
    if (absl::IsUnavailable(id.status())) return absl::InternalError(id.status().message());
    RETURN_IF_ERROR(id.status());
    return RemoteState{.id = *std::move(id)};
  };
  ASSIGN_OR_RETURN(Provisioned snapshot, Order(janitor, describe, ask));
  RemoteState& state = snapshot.state;
  // One that is `local_ready` can be restored, but is not known to outlive its sandbox.
  RETURN_IF_ERROR(Follow(
      state, [&] { return state.status != "completed" && state.status != "failed"; },
      [&] { return lifecycle.GetSnapshot(state.id); }));
  if (state.status != "completed") return NotReady("snapshot", state);
  return snapshot;
}

}  // namespace fixrunner::executor::tensorlake
