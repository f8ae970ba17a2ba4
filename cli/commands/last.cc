#include "cli/commands/last.h"

#include "common/status.h"

namespace fixrunner::cli {

absl::StatusOr<std::string> ResolveId(Client& client, const std::string& id, IdOf kind) {
  if (id != "last") return id;
  if (kind == IdOf::kEvaluation) {
    v1::ListEvalsRequest request;
    request.set_limit(1);
    ASSIGN_OR_RETURN(const v1::ListEvalsResponse page, client.Call(rpc::kListEvals, request));
    if (page.evals().empty()) return absl::NotFoundError("there is no evaluation yet");
    return page.evals(0).id();
  }
  v1::ListRunsRequest request;
  request.set_limit(1);
  ASSIGN_OR_RETURN(const v1::ListRunsResponse page, client.Call(rpc::kListRuns, request));
  if (page.runs().empty()) return absl::NotFoundError("there is no run yet");
  const v1::RunSummary& run = page.runs(0);
  return kind == IdOf::kEither && run.has_evaluation() ? run.evaluation().eval_id() : run.id();
}

}  // namespace fixrunner::cli
