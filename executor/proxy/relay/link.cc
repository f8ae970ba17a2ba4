#include "executor/proxy/relay/link.h"

#include <sys/socket.h>

#include <cerrno>

namespace fixrunner::executor {
namespace {

bool MustWait() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

void Link::Advance() {
  for (Flow& flow : flows_) flow.Advance();
}

pollfd Link::Flow::Wanted() const {
  if (done) return {.fd = -1};
  return sent < filled ? pollfd{.fd = to, .events = POLLOUT} : pollfd{.fd = from, .events = POLLIN};
}

void Link::Flow::Advance() {
  if (done) return;
  if (sent == filled) {
    const ssize_t count = recv(from, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count < 0 && MustWait()) return;
    if (count <= 0) {
      shutdown(to, SHUT_WR);
      done = true;
      return;
    }
    sent = 0;
    filled = count;
  }
  const ssize_t count = send(to, buffer.data() + sent, filled - sent, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) {
    sent += count;
  } else {
    done = !MustWait();
  }
}

}  // namespace fixrunner::executor
