#include "orchestrator/service/listener.h"

#include "common/status.h"
#include "orchestrator/service/services.h"

namespace fixrunner::orchestrator {

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(const std::string& address,
                                                          const Backend& backend,
                                                          const Policy& policy) {
  const GrpcServices services = {
      MakeChatService(backend, policy),
      MakeOrchestratorService(backend, policy),
      MakeEvaluationsService(backend, policy),
      MakeOperationsService(backend, policy),
  };
  ASSIGN_OR_RETURN(const Tls tls, Tls::ForListener(backend.settings));
  ASSIGN_OR_RETURN(GrpcServer server, StartGrpcServer(address, services, tls));
  return std::unique_ptr<Listener>(new Listener(std::move(server)));
}

}  // namespace fixrunner::orchestrator
