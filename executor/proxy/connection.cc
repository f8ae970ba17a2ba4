#include "executor/proxy/connection.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "common/status.h"
#include "executor/proxy/relay/link.h"

namespace fixrunner::executor {
namespace {

constexpr size_t kMaxHeadBytes = size_t{32} << 10;
constexpr int kConnectTimeoutMs = 10'000;

absl::Status Stopped() { return absl::CancelledError("the install has ended"); }
absl::Status Failure(int error) {
  return absl::UnavailableError(std::generic_category().message(error));
}

}  // namespace

absl::StatusOr<Connection> Connection::Open(const std::string& address, int port, int stop) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    return Failure(EADDRNOTAVAIL);
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> peer(found, freeaddrinfo);
  const int fd = socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (fd < 0) return Failure(errno);
  Connection connection(UniqueFd(fd), stop);
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);

  // The resolver may have answered after the install ended.
  if (pollfd stopped{.fd = stop, .events = POLLIN}; poll(&stopped, 1, 0) > 0) return Stopped();
  if (connect(fd, peer->ai_addr, peer->ai_addrlen) != 0 && errno != EINPROGRESS) {
    return Failure(errno);
  }
  RETURN_IF_ERROR(connection.Wait(POLLOUT, kConnectTimeoutMs));
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return Failure(error);
  return connection;
}

absl::Status Connection::Wait(short events, int timeout_ms) const {
  pollfd waits[] = {{.fd = stop_, .events = POLLIN}, {.fd = socket_.get(), .events = events}};
  const int ready = TEMP_FAILURE_RETRY(poll(waits, 2, timeout_ms));
  if (ready <= 0) return Failure(ready == 0 ? ETIMEDOUT : errno);
  return waits[0].revents == 0 ? absl::OkStatus() : Stopped();
}

absl::Status Connection::Receive(std::string& into) {
  RETURN_IF_ERROR(Wait(POLLIN));
  char buffer[32 << 10];
  const ssize_t count = recv(socket_.get(), buffer, sizeof buffer, MSG_DONTWAIT);
  if (count == 0) return absl::UnavailableError("the connection was closed");
  if (count < 0) return errno == EAGAIN ? absl::OkStatus() : Failure(errno);
  into.append(buffer, count);
  return absl::OkStatus();
}

absl::Status Connection::StartTls(std::shared_ptr<ssl_st> session) {
  tls_ = std::move(session);
  SSL_set_bio(tls_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  BIO_write(SSL_get_rbio(tls_.get()), unread_.data(), static_cast<int>(unread_.size()));
  unread_.clear();
  while (true) {
    ERR_clear_error();
    const int state = SSL_get_error(tls_.get(), SSL_do_handshake(tls_.get()));
    RETURN_IF_ERROR(FlushTls());
    if (state == SSL_ERROR_NONE) return absl::OkStatus();
    if (state != SSL_ERROR_WANT_READ) break;
    RETURN_IF_ERROR(FeedTls());
  }
  const auto verdict = SSL_get_verify_result(tls_.get());
  return absl::UnavailableError(verdict == X509_V_OK ? "the handshake failed"
                                                     : X509_verify_cert_error_string(verdict));
}

absl::Status Connection::FlushTls() {
  BIO* outgoing = SSL_get_wbio(tls_.get());
  std::string bytes(BIO_ctrl_pending(outgoing), '\0');
  BIO_read(outgoing, bytes.data(), static_cast<int>(bytes.size()));
  return Transmit(bytes);
}

absl::Status Connection::FeedTls() {
  std::string bytes;
  RETURN_IF_ERROR(Receive(bytes));
  BIO_write(SSL_get_rbio(tls_.get()), bytes.data(), static_cast<int>(bytes.size()));
  return absl::OkStatus();
}

absl::Status Connection::ReadMore() {
  if (tls_ == nullptr) return Receive(unread_);
  char buffer[16 << 10];
  ERR_clear_error();
  const int count = SSL_read(tls_.get(), buffer, sizeof buffer);
  if (count > 0) {
    unread_.append(buffer, count);
    return absl::OkStatus();
  }
  if (SSL_get_error(tls_.get(), count) == SSL_ERROR_WANT_READ) return FeedTls();
  return absl::UnavailableError("the connection was closed");
}

absl::StatusOr<std::string> Connection::ReadThrough(absl::string_view ending) {
  size_t searched = 0;
  while (searched < kMaxHeadBytes) {
    const size_t end = unread_.find(ending.data(), searched, ending.size());
    if (end < kMaxHeadBytes) return Read(end + ending.size());
    searched = unread_.size() < ending.size() ? 0 : unread_.size() - ending.size() + 1;
    if (searched < kMaxHeadBytes) RETURN_IF_ERROR(ReadMore());
  }
  return Invalid("the headers are over 32 KiB");
}

absl::StatusOr<std::string> Connection::Read(size_t limit) {
  while (unread_.empty()) RETURN_IF_ERROR(ReadMore());
  std::string bytes = unread_.substr(0, limit);
  unread_.erase(0, limit);
  return bytes;
}

absl::Status Connection::Write(absl::string_view bytes) {
  if (tls_ == nullptr || bytes.empty()) return Transmit(bytes);
  if (SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())) <= 0) {
    return absl::UnavailableError("the connection was closed");
  }
  return FlushTls();
}

absl::Status Connection::Transmit(absl::string_view bytes) {
  while (!bytes.empty()) {
    RETURN_IF_ERROR(Wait(POLLOUT));
    const ssize_t count =
        send(socket_.get(), bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) return Failure(errno);
    if (count > 0) bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

void Connection::Finish(absl::string_view bytes) {
  if (!Write(bytes).ok()) return;
  if (tls_ != nullptr && SSL_shutdown(tls_.get()) >= 0) FlushTls().IgnoreError();
  shutdown(socket_.get(), SHUT_WR);
  while (ReadMore().ok()) unread_.clear();
}

absl::Status Connection::Join(Connection& other) {
  RETURN_IF_ERROR(other.Write(std::exchange(unread_, {})));
  RETURN_IF_ERROR(Write(std::exchange(other.unread_, {})));
  Link link(socket_.get(), other.socket_.get());
  while (!link.done()) {
    const auto wanted = link.Wanted();
    pollfd waits[] = {{.fd = stop_, .events = POLLIN}, wanted[0], wanted[1]};
    if (TEMP_FAILURE_RETRY(poll(waits, 3, -1)) < 0) return Failure(errno);
    if (waits[0].revents != 0) return Stopped();
    link.Advance();
  }
  return absl::OkStatus();
}

}  // namespace fixrunner::executor
