#pragma once

#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "common/addresses.h"
#include "web-gateway/http.h"

namespace Poco {
class ThreadPool;
namespace Net {
class HTTPServer;
class ServerSocket;
}  // namespace Net
}  // namespace Poco

namespace fixrunner::gateway {

// Serves HTTP/1.1 with a thread for each connection.
class HttpServer {
 public:
  // Called from many threads. It need not read the request's body.
  using Handler = std::function<Reply(const Request&)>;

  // FAILED_PRECONDITION: the address is in use or cannot be bound.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const HostPort& address,
                                                           Handler handler);
  // Closes every connection and waits for the handlers.
  ~HttpServer();

 private:
  HttpServer(const Poco::Net::ServerSocket& socket, Handler handler);

  Handler handler_;
  std::unique_ptr<Poco::ThreadPool> threads_;
  std::unique_ptr<Poco::Net::HTTPServer> server_;
};

}  // namespace fixrunner::gateway
