#include "executor/proxy/relay/relay.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "executor/proxy/relay/link.h"

namespace fixrunner::executor {
namespace {

// Further clients wait in the listeners' queues.
constexpr size_t kMaxLinks = 256;
constexpr int kSocketType = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;

// Closes `fd` and gives -1, with errno as it was.
int Abandon(int fd) {
  const int error = errno;
  close(fd);
  errno = error;
  return -1;
}

template <typename Address>
int ListenOn(int family, const Address& address) {
  const int fd = socket(family, kSocketType, 0);
  if (fd < 0) return -1;
  // Accepted sockets inherit it. Otherwise each TLS handshake would wait on delayed ACKs.
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(fd, SOMAXCONN) != 0) {
    return Abandon(fd);
  }
  return fd;
}

// `name` is `127.0.0.1:80` or `[::1]:80`.
int ListenAt(const std::string& name) {
  const size_t colon = name.rfind(':');
  if (colon == std::string::npos) return -1;
  const in_port_t port = htons(std::atoi(name.c_str() + colon + 1));
  if (sockaddr_in v4{.sin_family = AF_INET, .sin_port = port};
      inet_pton(AF_INET, name.substr(0, colon).c_str(), &v4.sin_addr) == 1) {
    return ListenOn(AF_INET, v4);
  }
  if (sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = port};
      inet_pton(AF_INET6, name.substr(1, colon - 2).c_str(), &v6.sin6_addr) == 1) {
    return ListenOn(AF_INET6, v6);
  }
  return -1;
}

int ConnectTo(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) return -1;
  path.copy(address.sun_path, path.size());
  const int fd = socket(AF_UNIX, kSocketType, 0);
  if (fd < 0) return -1;
  if (connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return Abandon(fd);
  }
  return fd;
}

void Accept(int listener, const std::string& socket_path, std::vector<Link>& links) {
  const int client = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
  if (client < 0) {
    // Out of descriptors, the listener stays ready: do not spin on it.
    if (errno == EMFILE || errno == ENFILE) usleep(10'000);
    return;
  }
  if (const int proxy = ConnectTo(socket_path); proxy >= 0) {
    links.emplace_back(client, proxy);
  } else {
    close(client);
  }
}

bool CloseIfDone(const Link& link) {
  if (!link.done()) return false;
  for (const int fd : link.sockets()) close(fd);
  return true;
}

}  // namespace

std::optional<Relay> Relay::Listen(const std::string& folder) {
  DIR* entries = opendir(folder.c_str());
  if (entries == nullptr) return std::nullopt;
  Relay relay;
  errno = ENOENT;
  while (const dirent* entry = readdir(entries)) {
    // A mirror's port may be privileged, or IPv6 absent. The proxy's own port still leads there.
    if (const int fd = ListenAt(entry->d_name); fd >= 0) {
      relay.listeners_.push_back({fd, folder + "/" + entry->d_name});
    }
  }
  const int error = errno;
  closedir(entries);
  errno = error;
  if (relay.listeners_.empty()) return std::nullopt;
  return relay;
}

void Relay::Run() const {
  std::vector<Link> links;
  std::vector<pollfd> waits;
  while (true) {
    waits.clear();
    for (const Listener& listener : listeners_) {
      waits.push_back({.fd = links.size() < kMaxLinks ? listener.fd : -1, .events = POLLIN});
    }
    for (const Link& link : links) {
      for (const pollfd& wanted : link.Wanted()) waits.push_back(wanted);
    }
    if (poll(waits.data(), waits.size(), -1) < 0) continue;

    for (size_t i = 0; i < links.size(); ++i) {
      const size_t first = listeners_.size() + 2 * i;
      if (waits[first].revents != 0 || waits[first + 1].revents != 0) links[i].Advance();
    }
    std::erase_if(links, CloseIfDone);
    for (size_t i = 0; i < listeners_.size(); ++i) {
      if (waits[i].revents != 0) Accept(listeners_[i].fd, listeners_[i].socket_path, links);
    }
  }
}

}  // namespace fixrunner::executor
