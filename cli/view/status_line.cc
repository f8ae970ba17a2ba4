#include "cli/view/status_line.h"

#include <unistd.h>

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/pause.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

constexpr absl::string_view kEraseLine = "\r\x1b[K";
constexpr std::chrono::milliseconds kFrameTime(100);
constexpr std::array kFrames = {"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
// The indent, the frame, a space, and a spare column that keeps the line from wrapping.
constexpr int kMargin = 5;

// No character is wider in columns than it is long in bytes.
absl::string_view Fit(absl::string_view text, int columns) {
  text = text.substr(0, std::max(columns, 0));
  return text.substr(0, WholeCharacters(text));
}

}  // namespace

StatusLine::StatusLine(Style style) : style_(style) {
  if (style_.interactive)
    spinner_ = std::jthread([this](const std::stop_token& stop) { Spin(stop); });
}

StatusLine::~StatusLine() {
  spinner_ = {};  // Stops it, and waits for that.
  if (drawn_) PrintToStderr(kEraseLine);
}

void StatusLine::Print(absl::string_view lines) {
  if (lines.empty()) return;
  const std::lock_guard lock(mutex_);
  PrintToStderr(absl::StrCat(std::exchange(drawn_, false) ? kEraseLine : "", lines));
}

void StatusLine::Show(absl::string_view activity, absl::string_view detail) {
  const std::lock_guard lock(mutex_);
  if (activity != activity_) since_ = std::chrono::steady_clock::now();
  activity_ = std::string(activity);
  detail_ = absl::StrReplaceAll(detail, {{"\t", " "}});
}

void StatusLine::Spin(const std::stop_token& stop) {
  for (size_t frame = 0; Pause(kFrameTime, stop); ++frame) {
    const std::lock_guard lock(mutex_);
    if (activity_.empty()) continue;
    const auto elapsed = (std::chrono::steady_clock::now() - since_) / std::chrono::seconds(1);
    const std::string text = absl::StrCat(activity_, " ", elapsed, "s  ", detail_);
    PrintToStderr(absl::StrCat(
        kEraseLine, "  ", style_.Paint(Tone::kAccent, kFrames[frame % kFrames.size()]), " ",
        style_.Paint(Tone::kQuiet, Fit(text, TerminalWidth(STDERR_FILENO) - kMargin))));
    drawn_ = true;
  }
}

}  // namespace fixrunner::cli
