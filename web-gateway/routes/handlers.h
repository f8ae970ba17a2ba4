#pragma once

#include "absl/status/statusor.h"
#include "web-gateway/routes/routes.h"

namespace fixrunner::gateway::routes {

using Handler = absl::StatusOr<Reply>(const Gateway&, const Request&, const PathParameters&);

// ui.cc
Handler Page, Asset, OpenApi;
// service.cc
Handler Health, Ready, Metrics, GetConfig, ListFixtures;
// auth.cc
Handler AuthState, LogIn;
// chat.cc
Handler Chat, Interpret;
// uploads.cc
Handler Upload;
// start_run.cc
Handler StartRun, StartRunFromUpload, RepeatRun;
// runs.cc
Handler ListRuns, GetRun, GetDiff, GetTrajectory, ListTests, CancelRun, DeleteRun;
// evals.cc
Handler StartEval, ListEvals, GetEval, CompareEvals, CancelEval, ResumeEval;
// events.cc
Handler WatchRun;

}  // namespace fixrunner::gateway::routes
