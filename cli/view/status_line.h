#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <thread>

#include "absl/strings/string_view.h"
#include "cli/view/terminal.h"

namespace fixrunner::cli {

// Lines on stderr with, on a terminal only, a spinner below them. Safe to call from any thread.
class StatusLine {
 public:
  explicit StatusLine(Style style);
  // Erases the spinner.
  ~StatusLine();

  // Whole lines, which stay.
  void Print(absl::string_view lines);
  // What the spinner says, in printable text. Its clock restarts when the activity changes.
  void Show(absl::string_view activity, absl::string_view detail = "");

 private:
  void Spin(const std::stop_token& stop);

  const Style style_;
  std::mutex mutex_;
  // Guarded by mutex_.
  bool drawn_ = false;
  std::string activity_;
  std::string detail_;
  std::chrono::steady_clock::time_point since_;

  std::jthread spinner_;
};

}  // namespace fixrunner::cli
