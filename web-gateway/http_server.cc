#include "web-gateway/http_server.h"

#include <Poco/Net/HTTPRequestHandler.h>
#include <Poco/Net/HTTPRequestHandlerFactory.h>
#include <Poco/Net/HTTPServer.h>
#include <Poco/Net/HTTPServerRequestImpl.h>
#include <Poco/Net/ServerSocket.h>
#include <Poco/ThreadPool.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <array>
#include <sstream>

#include "absl/time/clock.h"
#include "common/status.h"
#include "common/text.h"
#include "web-gateway/replies.h"

namespace fixrunner::gateway {
namespace {

namespace net = Poco::Net;

constexpr int kMaxConnections = 2048;
constexpr absl::Duration kStalledClientTimeout = absl::Seconds(30);
constexpr absl::Duration kDrainTimeout = absl::Seconds(10);
// Stopping waits for idle threads to give up.
constexpr absl::Duration kThreadIdleTime = absl::Milliseconds(250);

Poco::Timespan ToTimespan(absl::Duration duration) { return absl::ToInt64Microseconds(duration); }

bool HasBody(const net::HTTPRequest& request) {
  return request.getChunkedTransferEncoding() || request.getContentLength64() > 0;
}

bool PeerHasClosed(const net::StreamSocket& socket) {
  pollfd entry{.fd = socket.impl()->sockfd(), .events = POLLRDHUP};
  return poll(&entry, 1, 0) > 0;
}

// Closing a socket with unread input resets the connection, and a client that is still sending
// would never see why it was refused.
void DrainUntilClosed(net::StreamSocket& socket) {
  socket.shutdownSend();
  const absl::Time deadline = absl::Now() + kDrainTimeout;
  std::array<char, 65536> buffer;
  for (absl::Duration left = kDrainTimeout; left > absl::ZeroDuration();
       left = deadline - absl::Now()) {
    if (!socket.poll(ToTimespan(left), net::Socket::SELECT_READ)) return;
    if (socket.receiveBytes(buffer.data(), buffer.size()) <= 0) return;
  }
}

void Send(const Reply& reply, const net::HTTPRequest& request, net::HTTPServerResponse& response) {
  response.setStatusAndReason(static_cast<net::HTTPResponse::HTTPStatus>(reply.status));
  response.set("Cache-Control", "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  if (!reply.content_type.empty()) response.setContentType(reply.content_type);
  for (const auto& [name, value] : reply.headers) response.set(name, value);
  if (reply.write_body) {
    response.setChunkedTransferEncoding(request.getVersion() == net::HTTPMessage::HTTP_1_1);
  } else if (reply.status != net::HTTPResponse::HTTP_NO_CONTENT) {
    response.setContentLength64(std::ssize(reply.body));
  }

  std::ostream& out = response.send();
  if (request.getMethod() != net::HTTPRequest::HTTP_HEAD) {
    out << reply.body;
    if (reply.write_body) reply.write_body(out);
  }
  out.flush();
}

class RequestHandler : public net::HTTPRequestHandler {
 public:
  explicit RequestHandler(const HttpServer::Handler& handler) : handler_(handler) {}

  void handleRequest(net::HTTPServerRequest& head, net::HTTPServerResponse& response) override {
    net::StreamSocket& socket = static_cast<net::HTTPServerRequestImpl&>(head).socket();
    socket.setSendTimeout(ToTimespan(kStalledClientTimeout));

    // Poco would read a POST that declares no length until the client hangs up.
    const bool has_body = HasBody(head);
    std::istringstream no_body;
    const Request request{head, has_body ? head.stream() : no_body,
                          [&] { return PeerHasClosed(socket); }};
    const Reply reply = Answer(request);
    spdlog::debug("{} {}: {}", Quoted(head.getMethod()), Quoted(request.Path()), reply.status);

    // What a handler left unread must not pass for the next request.
    if (has_body) response.setKeepAlive(false);
    Send(reply, head, response);
    // Draining would also cut off a streamed reply, whose last chunk Poco has yet to write.
    if (has_body && !request.body.eof()) DrainUntilClosed(socket);
  }

 private:
  Reply Answer(const Request& request) {
    try {
      return handler_(request);
    } catch (const std::exception& error) {
      return ErrorReply(absl::InternalError(error.what()));
    }
  }

  const HttpServer::Handler& handler_;
};

class RequestHandlerFactory : public net::HTTPRequestHandlerFactory {
 public:
  explicit RequestHandlerFactory(const HttpServer::Handler& handler) : handler_(handler) {}

  net::HTTPRequestHandler* createRequestHandler(const net::HTTPServerRequest&) override {
    return new RequestHandler(handler_);
  }

 private:
  const HttpServer::Handler& handler_;
};

net::HTTPServerParams::Ptr ServerParams() {
  net::HTTPServerParams::Ptr params = new net::HTTPServerParams;
  params->setMaxThreads(kMaxConnections);
  params->setMaxQueued(kMaxConnections);
  params->setTimeout(ToTimespan(kStalledClientTimeout));
  params->setThreadIdleTime(ToTimespan(kThreadIdleTime));
  return params;
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const HostPort& address,
                                                              Handler handler) {
  // The usual soft limit on descriptors is below kMaxConnections.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  try {
    net::ServerSocket socket;
    // With SO_REUSEPORT, Poco's default, a second gateway would share the port in silence.
    socket.bind(net::SocketAddress(address.host, static_cast<Poco::UInt16>(address.port)),
                /*reuseAddress=*/true, /*reusePort=*/false);
    socket.listen(kMaxConnections);
    return std::unique_ptr<HttpServer>(new HttpServer(socket, std::move(handler)));
  } catch (const Poco::Exception& error) {
    return FailedPrecondition(
        "cannot listen on ", address.ToString(), " (HOST and PORT): ",
        error.code() == EADDRINUSE ? "the port is in use" : error.displayText());
  }
}

HttpServer::HttpServer(const net::ServerSocket& socket, Handler handler)
    : handler_(std::move(handler)),
      threads_(std::make_unique<Poco::ThreadPool>(1, kMaxConnections)),
      server_(std::make_unique<net::HTTPServer>(new RequestHandlerFactory(handler_), *threads_,
                                                socket, ServerParams())) {
  server_->start();
}

HttpServer::~HttpServer() {
  server_->stopAll(/*abortCurrent=*/true);
  threads_->joinAll();
}

}  // namespace fixrunner::gateway
