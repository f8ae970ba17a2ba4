#include "absl/strings/numbers.h"
#include "api/client/queries.h"
#include "common/status.h"
#include "web-gateway/routes/handlers.h"
#include "web-gateway/server_sent_events.h"

namespace fixrunner::gateway::routes {
namespace {

// The header beats the query: a browser that reconnects sends it with the URL unchanged.
absl::StatusOr<int64_t> LastEventSeen(const Request& request) {
  std::string text = request.Header("Last-Event-ID");
  if (text.empty()) {
    ASSIGN_OR_RETURN(text, request.Query("after"));
  }
  int64_t number = 0;
  if (!text.empty() && (!absl::SimpleAtoi(text, &number) || number < 0)) {
    return Invalid("Last-Event-ID and `after` must be the number of an event");
  }
  return number;
}

bool HasEnded(const v1::Run& run) {
  return run.status() != v1::RUN_STATUS_QUEUED && run.status() != v1::RUN_STATUS_RUNNING;
}

}  // namespace

absl::StatusOr<Reply> WatchRun(const Gateway& gateway, const Request& request) {
  ASSIGN_OR_RETURN(const int64_t after, LastEventSeen(request));
  ASSIGN_OR_RETURN(const v1::Run run, ReadRun(gateway.orchestrator, request.id(), /*brief=*/true));
  auto watch = rpc::RequestFor<v1::WatchRunRequest>(run.id());
  watch.set_after(after);
  const std::shared_ptr<EventStream> events = gateway.orchestrator.Open(rpc::kWatchRun, watch);

  std::optional<v1::RunEvent> first;
  if (HasEnded(run)) {
    first = events->Next();
    if (!first) {
      RETURN_IF_ERROR(*events->end());
      // Only this stops a browser's EventSource from reconnecting for ever.
      return Reply{204};
    }
  }
  return Reply{.content_type = "text/event-stream",
               // Keeps nginx from holding events back.
               .headers = {{"X-Accel-Buffering", "no"}},
               .write_body = [events, first, client_left = request.client_left](std::ostream& out) {
                 if (first) WriteEvent(*first, out);
                 RelayEvents(*events, out, client_left);
               }};
}

}  // namespace fixrunner::gateway::routes
