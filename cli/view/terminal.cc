#include "cli/view/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "cli/view/github_actions.h"
#include "common/files.h"

namespace fixrunner::cli {

Style Style::Of(int fd) {
  const bool interactive =
      isatty(fd) == 1 && absl::NullSafeStringView(std::getenv("TERM")) != "dumb";
  return {.interactive = interactive,
          .colour = interactive && absl::NullSafeStringView(std::getenv("NO_COLOR")).empty()};
}

std::string Style::Paint(Tone tone, absl::string_view text) const {
  constexpr std::array kCodes = {"32", "31", "33", "36", "1", "2"};  // In the order of Tone.
  if (!colour || text.empty()) return std::string(text);
  return absl::StrCat("\x1b[", kCodes.at(static_cast<size_t>(tone)), "m", text, "\x1b[0m");
}

int TerminalWidth(int fd) {
  winsize size{};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void PrintToStderr(absl::string_view text) {
  WriteAll(STDERR_FILENO, IsUnderGitHubActions() ? WithoutWorkflowCommands(text) : text)
      .IgnoreError();
}

}  // namespace fixrunner::cli
