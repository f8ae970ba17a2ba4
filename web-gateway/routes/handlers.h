#pragma once

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "api/json/eval_json.h"
#include "api/json/public_json.h"
#include "common/status.h"
#include "common/text.h"
#include "web-gateway/replies.h"
#include "web-gateway/routes/routes.h"

namespace fixrunner::gateway::routes {

template <typename Message>
absl::StatusOr<Reply> Answer(const absl::StatusOr<Message>& message, int status = 200) {
  RETURN_IF_ERROR(message.status());
  return JsonTextReply(status, ToJson(*message));
}

// An error becomes its ErrorReply.
using Handler = absl::StatusOr<Reply>(const Gateway&, const Request&);

// ui.cc
Handler Page, Asset, OpenApi;
// service.cc
Handler Health, Ready, Metrics, GetConfig, ListFixtures;
// auth.cc
Handler AuthState, LogIn, LogOut;
// chat.cc
Handler Chat, Interpret;
// uploads.cc
Handler Upload;
// start_run.cc
Handler StartRun, StartRunFromUpload, RepeatRun, RecallRun;
// runs.cc
Handler ListRuns, GetRun, GetDiff, GetTrajectory, ListTests, CancelRun, DeleteRun;
// evals.cc
Handler StartEval, ListEvals, GetEval, CompareEvals, CancelEval, ResumeEval, MayResumeEval;
// events.cc
Handler WatchRun;

// No value if the query lacks it.
inline absl::StatusOr<std::optional<bool>> ReadSwitch(const Request& request,
                                                      const std::string& name) {
  ASSIGN_OR_RETURN(const std::string text, request.Query(name));
  if (text.empty()) return std::nullopt;
  if (text != "true" && text != "false") return Invalid(name, " must be true or false");
  return text == "true";
}

// A request for a list, with the query's `limit`, `cursor` and `search`.
template <typename List>
absl::StatusOr<List> ReadPaging(const Request& request) {
  List list;
  ASSIGN_OR_RETURN(*list.mutable_cursor(), request.Query("cursor"));
  ASSIGN_OR_RETURN(const std::string search, request.Query("search"));
  list.set_search(ToValidUtf8(search));

  ASSIGN_OR_RETURN(const std::string limit, request.Query("limit"));
  if (!limit.empty()) {
    int number = 0;
    if (!absl::SimpleAtoi(limit, &number) || number < 1) {
      return Invalid("limit must be an integer from 1 to 500");
    }
    list.set_limit(number);
  }
  return list;
}

}  // namespace fixrunner::gateway::routes
