#include "rpc/health_service.h"

#include <set>
#include <thread>

#include "grpc/health/v1/health.grpc.pb.h"

namespace fixrunner {
namespace {

using Request = grpc::health::v1::HealthCheckRequest;
using Response = grpc::health::v1::HealthCheckResponse;

class HealthService final : public grpc::health::v1::Health::Service {
 public:
  explicit HealthService(const GrpcServices& services) {
    for (const auto& [name, service] : services) names_.insert(name);
  }

  grpc::Status Check(grpc::ServerContext* /*context*/, const Request* request,
                     Response* response) override {
    if (!IsOurs(*request)) return {grpc::StatusCode::NOT_FOUND, "no such service"};
    response->set_status(Response::SERVING);
    return grpc::Status::OK;
  }

  grpc::Status Watch(grpc::ServerContext* context, const Request* request,
                     grpc::ServerWriter<Response>* writer) override {
    Response response;
    response.set_status(IsOurs(*request) ? Response::SERVING : Response::SERVICE_UNKNOWN);
    writer->Write(response);
    while (!context->IsCancelled()) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    return grpc::Status::CANCELLED;
  }

 private:
  bool IsOurs(const Request& request) const {
    return request.service().empty() || names_.contains(request.service());
  }

  std::set<std::string> names_;
};

}  // namespace

void AddHealthService(GrpcServices& services) {
  auto health = std::make_shared<HealthService>(services);
  services.emplace(grpc::health::v1::Health::service_full_name(), std::move(health));
}

}  // namespace fixrunner
