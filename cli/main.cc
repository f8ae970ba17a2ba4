#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "cli/arguments.h"
#include "cli/commands/commands.h"
#include "common/status.h"

namespace fixrunner::cli {
namespace {

// If the caller closed one of these, a socket would get its number and then our output.
void FillStandardDescriptors() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

absl::StatusOr<ExitCode> Run(const std::vector<std::string>& words) {
  ASSIGN_OR_RETURN(const auto parsed, ParseArguments(words));
  if (const auto* text = std::get_if<std::string>(&parsed)) return Print(*text);
  const auto& invocation = std::get<Invocation>(parsed);
  return std::visit([&](const auto& options) { return Execute(options, invocation.global); },
                    invocation.command);
}

}  // namespace
}  // namespace fixrunner::cli

int main(int argc, char** argv) {
  fixrunner::cli::FillStandardDescriptors();
  std::signal(SIGPIPE, SIG_IGN);
  const absl::StatusOr<fixrunner::cli::ExitCode> code =
      fixrunner::cli::Run({argv + 1, argv + argc});
  return static_cast<int>(code.ok() ? *code : fixrunner::cli::ReportError(code.status()));
}
