#include "executor/proxy/install_proxy.h"

#include <fcntl.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <system_error>
#include <thread>

#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/status.h"
#include "executor/proxy/connection.h"
#include "executor/proxy/http.h"
#include "executor/proxy/login_exchange.h"
#include "executor/proxy/login_tls.h"
#include "executor/proxy/route.h"
#include "executor/proxy/shared_lookups.h"

namespace fixrunner::executor {
namespace {

// Further clients wait in the sockets' queues.
constexpr int kMaxClients = 128;
constexpr size_t kMaxNoted = 20;

struct Listener {
  UniqueFd socket;
  // The one host that it forwards to. Unset: it speaks the proxy protocol.
  std::optional<HostPort> mirror;
};

// By the name of the socket. Go and others never ask a proxy for a loopback host, so a mirror on
// the machine's loopback gets the same port on the sandbox's.
std::map<std::string, std::optional<HostPort>> ListenerNames(const ProxyOptions& options) {
  std::map<std::string, std::optional<HostPort>> names = {{std::string(kProxyAddress), {}}};
  std::vector<HostPort> registries = options.rule.registries;
  if (options.granted)
    std::ranges::copy(options.granted->registries, std::back_inserter(registries));
  for (const HostPort& registry : registries) {
    if (registry.host == "localhost") {
      names.emplace(HostPort{"127.0.0.1", registry.port}.ToString(), registry);
      names.emplace(HostPort{"::1", registry.port}.ToString(), registry);
    } else if (IsLoopbackHost(registry.host)) {
      names.emplace(registry.ToString(), registry);
    }
  }
  return names;
}

absl::StatusOr<UniqueFd> ListenIn(int folder, const std::string& name) {
  // The folder's own path may not fit in a socket's address.
  sockaddr_un address{.sun_family = AF_UNIX};
  absl::StrCat("/proc/self/fd/", folder, "/", name)
      .copy(address.sun_path, sizeof address.sun_path - 1);
  UniqueFd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!fd.valid() || bind(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(fd.get(), SOMAXCONN) != 0) {
    return ErrnoError("cannot start the install proxy");
  }
  return fd;
}

// One request and its body go on, and nothing after them: that could be for another host.
absl::StatusOr<std::string> SendRequest(const ProxyRequest& request, Connection& client,
                                        Route& route) {
  Connection& server = route.connection;
  RETURN_IF_ERROR(server.Write(request.ForwardedHead(route.through_proxy, route.authorization)));
  for (size_t left = request.body_bytes; left > 0;) {
    ASSIGN_OR_RETURN(const std::string piece, client.Read(left));
    RETURN_IF_ERROR(server.Write(piece));
    left -= piece.size();
  }
  while (true) {
    ASSIGN_OR_RETURN(const std::string head, server.ReadHead());
    if (ResponseCode(head) / 100 != 1) return WithConnectionClose(head);
  }
}

absl::Status CopyRest(Connection& from, Connection& to) {
  while (true) {
    ASSIGN_OR_RETURN(const std::string piece, from.Read(std::string::npos));
    RETURN_IF_ERROR(to.Write(piece));
  }
}

}  // namespace

// Each client has a thread that shares this, since one may be held up in the resolver.
class InstallProxy::Server : public std::enable_shared_from_this<Server> {
 public:
  Server(ProxyOptions options, std::vector<Listener> listeners, UniqueFd stop)
      : options_(std::move(options)), stop_(std::move(stop)), listeners_(std::move(listeners)) {}

  void Start() {
    acceptor_ = std::thread([this] { AcceptClients(); });
  }

  void Stop() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    has_room_.notify_all();
    eventfd_write(stop_.get(), 1);
    acceptor_.join();
    listeners_.clear();
  }

  std::vector<std::string> RefusedHosts() const {
    const std::lock_guard lock(mutex_);
    return refused_hosts_;
  }

 private:
  void AcceptClients() {
    std::vector<pollfd> waits;
    for (const Listener& listener : listeners_)
      waits.push_back({.fd = listener.socket.get(), .events = POLLIN});
    waits.push_back({.fd = stop_.get(), .events = POLLIN});
    while (WaitForRoom()) {
      if (poll(waits.data(), waits.size(), -1) < 0) continue;
      for (size_t i = 0; i < listeners_.size(); ++i) {
        if (waits[i].revents != 0 && WaitForRoom()) Accept(listeners_[i]);
      }
    }
  }

  // False once it is stopping.
  bool WaitForRoom() {
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, [this] { return stopping_ || clients_ < kMaxClients; });
    return !stopping_;
  }

  void CountClients(int change) {
    const std::lock_guard lock(mutex_);
    clients_ += change;
    has_room_.notify_all();
  }

  void Accept(const Listener& listener) {
    UniqueFd socket(accept4(listener.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket.valid()) {
      // Out of descriptors, the listener stays ready: do not spin on it.
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      return;
    }
    CountClients(+1);
    try {
      std::thread([self = shared_from_this(), mirror = listener.mirror,
                   client = Connection(std::move(socket), stop_.get())]() mutable {
        self->Serve(std::move(client), mirror);
        self->CountClients(-1);
      }).detach();
    } catch (const std::system_error&) {
      // With no thread to spare, the client sees its connection close and tries again.
      CountClients(-1);
    }
  }

  void Serve(Connection client, const std::optional<HostPort>& mirror) {
    const absl::Status status = mirror ? Tunnel(client, *mirror, "") : Answer(client);
    if (!status.ok()) client.Finish(ErrorResponse(status));
  }

  // These fail only while the client has been sent nothing.
  absl::Status Answer(Connection& client) {
    ASSIGN_OR_RETURN(const std::string head, client.ReadHead());
    ASSIGN_OR_RETURN(const ProxyRequest request, ProxyRequest::Parse(head));
    if (request.url) return Forward(client, request);
    return Tunnel(client, request.server, "HTTP/1.1 200 Connection established\r\n\r\n");
  }

  absl::Status Tunnel(Connection& client, const HostPort& host, absl::string_view greeting) {
    if (const Login* login = AnyLoginAt(options_.logins, host)) {
      return StandInFor(login->registry, client, greeting);
    }
    absl::StatusOr<Connection> server = OpenTunnel(options_, host, stop_.get());
    RETURN_IF_ERROR(NoteFailure(server.status(), host));
    if (client.Write(greeting).ok()) client.Join(*server).IgnoreError();
    return absl::OkStatus();
  }

  // Reads the request in the tunnel, so that a login can be added. An error is answered in there.
  absl::Status StandInFor(const Url& registry, Connection& client, absl::string_view greeting) {
    RETURN_IF_ERROR(client.Write(greeting));
    if (registry.secure) RETURN_IF_ERROR(options_.tls->AcceptAs(registry.server.host, client));
    ASSIGN_OR_RETURN(const std::string head, client.ReadHead());
    ASSIGN_OR_RETURN(const ProxyRequest request, ProxyRequest::ParseInTunnel(head, registry));
    return Forward(client, request);
  }

  absl::StatusOr<Route> RouteTo(const Url& url) const {
    if (!url.secure) return OpenRoute(options_, url.server, /*secure=*/false, stop_.get());
    ASSIGN_OR_RETURN(Connection connection, OpenTunnel(options_, url.server, stop_.get()));
    RETURN_IF_ERROR(options_.tls->ConnectTo(url.server.host, connection));
    return Route{.connection = std::move(connection)};
  }

  absl::Status Forward(Connection& client, const ProxyRequest& request) {
    absl::StatusOr<Route> route = RouteTo(*request.url);
    RETURN_IF_ERROR(NoteFailure(route.status(), request.server));
    if (const Login* login = LoginFor(options_.logins, request)) {
      return ExchangeWithLogin(request, *login, *route, client);
    }
    ASSIGN_OR_RETURN(const std::string head, SendRequest(request, client, *route));
    if (client.Write(head).ok()) CopyRest(route->connection, client).IgnoreError();
    client.Finish("");
    return absl::OkStatus();
  }

  absl::Status NoteFailure(const absl::Status& status, const HostPort& host) {
    if (status.ok() || absl::IsCancelled(status)) return status;
    const std::lock_guard lock(mutex_);
    if (!absl::IsPermissionDenied(status)) {
      // Of the answer, most clients show only the 502.
      if (!stopping_ && logged_.size() < kMaxNoted && logged_.emplace(status.message()).second) {
        spdlog::warn("install proxy: {}", std::string(status.message()));
      }
    } else if (refused_hosts_.size() < kMaxNoted &&
               std::ranges::count(refused_hosts_, host.ToString()) == 0) {
      refused_hosts_.push_back(host.ToString());
    }
    return status;
  }

  const ProxyOptions options_;
  const UniqueFd stop_;
  std::vector<Listener> listeners_;  // The acceptor's alone while it runs.
  std::thread acceptor_;

  mutable std::mutex mutex_;  // Guards what follows.
  std::condition_variable has_room_;
  bool stopping_ = false;
  int clients_ = 0;
  std::vector<std::string> refused_hosts_;
  std::set<std::string> logged_;
};

absl::StatusOr<std::unique_ptr<InstallProxy>> InstallProxy::Start(
    const ProxyOptions& options, const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const UniqueFd parent, OpenFile(folder, O_PATH | O_DIRECTORY));
  std::vector<Listener> listeners;
  for (const auto& [name, mirror] : ListenerNames(options)) {
    ASSIGN_OR_RETURN(UniqueFd socket, ListenIn(parent.get(), name));
    listeners.push_back({std::move(socket), mirror});
  }
  UniqueFd stop(eventfd(0, EFD_CLOEXEC));
  if (!stop.valid()) return ErrnoError("cannot start the install proxy");
  ProxyOptions own = options;
  own.rule.resolver = WithSharedLookups(own.rule.resolver);
  if (own.granted) own.granted->resolver = WithSharedLookups(own.granted->resolver);
  return std::unique_ptr<InstallProxy>(new InstallProxy(
      std::make_shared<Server>(std::move(own), std::move(listeners), std::move(stop))));
}

InstallProxy::InstallProxy(std::shared_ptr<Server> server) : server_(std::move(server)) {
  server_->Start();
}

InstallProxy::~InstallProxy() { server_->Stop(); }

std::vector<std::string> InstallProxy::RefusedHosts() const { return server_->RefusedHosts(); }

}  // namespace fixrunner::executor
