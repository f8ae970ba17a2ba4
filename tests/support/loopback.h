#pragma once

#include <arpa/inet.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <filesystem>
#include <string>

#include "common/files.h"
#include "tests/support/status_matchers.h"

namespace fixrunner {

// One end of a connection. A read that gets nothing gives up, so that a test fails and ends.
class Peer {
 public:
  explicit Peer(int fd) : fd_(fd) {
    const timeval timeout{.tv_sec = 20};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  }

  static Peer To(const std::filesystem::path& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.native().copy(address.sun_path, sizeof address.sun_path - 1);
    return Connected(AF_UNIX, address);
  }
  static Peer To(int port) {
    return Connected(AF_INET, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}});
  }

  void Send(absl::string_view bytes) const {
    EXPECT_EQ(send(fd_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
  }
  void StopSending() const { shutdown(fd_.get(), SHUT_WR); }
  void Close() { fd_.Reset(); }

  std::string ReadThrough(const std::string& end) const {
    std::string bytes;
    for (char c; !bytes.ends_with(end) && recv(fd_.get(), &c, 1, 0) == 1;) bytes += c;
    return bytes;
  }
  std::string ReadHead() const { return ReadThrough("\r\n\r\n"); }
  std::string ReadToEnd() const { return ReadAll(fd_.get()).value_or("<no end>"); }
  bool HasInput(int wait_ms) const {
    pollfd wait{.fd = fd_.get(), .events = POLLIN};
    return poll(&wait, 1, wait_ms) > 0;
  }

 private:
  template <typename Address>
  static Peer Connected(int family, const Address& address) {
    const int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    EXPECT_EQ(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    return Peer(fd);
  }

  UniqueFd fd_;
};

// A listener on a free loopback port. The test plays the server.
class LoopbackServer {
 public:
  LoopbackServer() : fd_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(fd_.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    listen(fd_.get(), SOMAXCONN);
    getsockname(fd_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    port_ = ntohs(address.sin_port);
  }

  int port() const { return port_; }
  // `host:port`.
  std::string As(const std::string& host) const { return host + ":" + std::to_string(port_); }
  bool WasContacted(int wait_ms = 0) const {
    pollfd wait{.fd = fd_.get(), .events = POLLIN};
    return poll(&wait, 1, wait_ms) > 0;
  }
  Peer Accept() const {
    return Peer(WasContacted(20'000) ? accept4(fd_.get(), nullptr, nullptr, SOCK_CLOEXEC) : -1);
  }

 private:
  UniqueFd fd_;
  int port_;
};

}  // namespace fixrunner
