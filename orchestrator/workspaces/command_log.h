#pragma once

#include <mutex>
#include <string>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner::orchestrator {

// One output stream, in memory that is bounded by `cap` however much is appended.
class CappedLog {
 public:
  explicit CappedLog(size_t cap) : cap_(cap) {}

  void Append(absl::string_view data);
  bool truncated() const { return total_ > cap_; }
  // Valid UTF-8: all of it, or else half the cap from each end with a notice between them.
  std::string Text() const;
  // Valid UTF-8: what has come since the last call, up to the cap.
  std::string TakeNew();
  // Valid UTF-8: the end of what lies past the cap, after a notice. Empty if nothing does.
  std::string Overflow() const;

 private:
  const size_t cap_;
  size_t total_ = 0;
  std::string head_;  // The first `cap_` bytes.
  std::string tail_;  // At least the last `cap_ / 2`.
  size_t taken_ = 0;  // Of head_.
};

// A command's output. One thread may append while another follows it.
class CommandLog {
 public:
  explicit CommandLog(size_t cap) : out_(cap), err_(cap) {}

  void Append(v1::Stream stream, absl::string_view data);
  std::string TakeNew(v1::Stream stream);
  void CopyTo(v1::CommandResult& result);

 private:
  CappedLog& LogOf(v1::Stream stream) { return stream == v1::STREAM_STDERR ? err_ : out_; }

  std::mutex mutex_;
  CappedLog out_;  // Guarded by mutex_.
  CappedLog err_;  // Guarded by mutex_.
};

}  // namespace fixrunner::orchestrator
