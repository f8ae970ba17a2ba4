#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/files.h"

struct ssl_st;

namespace fixrunner::executor {

// A socket whose every wait ends, with CANCELLED, once the descriptor `stop` is readable.
class Connection {
 public:
  // `address` is numeric. UNAVAILABLE: it refused, or did not answer in time.
  static absl::StatusOr<Connection> Open(const std::string& address, int port, int stop);
  Connection(UniqueFd socket, int stop) : socket_(std::move(socket)), stop_(stop) {}

  // Makes the handshake. All later bytes go through the session. UNAVAILABLE: it failed.
  absl::Status StartTls(std::shared_ptr<ssl_st> session);

  // Up to and with the first `ending`. INVALID_ARGUMENT: that is over 32 KiB.
  absl::StatusOr<std::string> ReadThrough(absl::string_view ending);
  absl::StatusOr<std::string> ReadHead() { return ReadThrough("\r\n\r\n"); }
  // From one to `limit` bytes. UNAVAILABLE: the peer has finished.
  absl::StatusOr<std::string> Read(size_t limit);
  absl::Status Write(absl::string_view bytes);

  // Sends the last bytes, and drains what the peer still sends, so that no reset cuts them off.
  void Finish(absl::string_view bytes);
  // Copies bytes both ways until both peers have finished. Neither has started TLS.
  absl::Status Join(Connection& other);

 private:
  absl::Status Wait(short events, int timeout_ms = -1) const;
  absl::Status ReadMore();
  // These two are of the socket's own bytes.
  absl::Status Receive(std::string& into);
  absl::Status Transmit(absl::string_view bytes);
  // These move what the session has to send, and what has come for it.
  absl::Status FlushTls();
  absl::Status FeedTls();

  UniqueFd socket_;
  int stop_;
  std::string unread_;
  // Null for plain text. It works on buffers, so that only this class waits.
  std::shared_ptr<ssl_st> tls_;
};

}  // namespace fixrunner::executor
