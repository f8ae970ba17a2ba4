#pragma once

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "common/files.h"

namespace fixrunner::executor {

// A socket whose every wait ends, with CANCELLED, once the descriptor `stop` is readable.
class Connection {
 public:
  // `address` is numeric. UNAVAILABLE: it refused, or did not answer in time.
  static absl::StatusOr<Connection> Open(const std::string& address, int port, int stop);
  Connection(UniqueFd socket, int stop) : socket_(std::move(socket)), stop_(stop) {}

  // Up to and with the first blank line. INVALID_ARGUMENT: that is over 32 KiB.
  absl::StatusOr<std::string> ReadHead();
  // From one to `limit` bytes. UNAVAILABLE: the peer has finished.
  absl::StatusOr<std::string> Read(size_t limit);
  absl::Status Write(absl::string_view bytes);

  // Sends the last bytes, and drains what the peer still sends, so that no reset cuts them off.
  void Finish(absl::string_view bytes);
  // Copies bytes both ways until both peers have finished.
  absl::Status Join(Connection& other);

 private:
  absl::Status Wait(short events, int timeout_ms = -1) const;
  absl::Status ReadMore();

  UniqueFd socket_;
  int stop_;
  std::string unread_;
};

}  // namespace fixrunner::executor
