#pragma once

#include <memory>
#include <string>

namespace grpc {
class Service;
}

namespace fixrunner {

// The standard health service, for a server whose own service has this full name. A server that
// answers at all is serving.
std::shared_ptr<grpc::Service> MakeHealthService(std::string name);

}  // namespace fixrunner
