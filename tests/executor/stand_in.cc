#include "tests/executor/stand_in.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <sstream>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "common/spawn.h"
#include "tests/executor/daemon_process.h"

namespace fixrunner::executor {

StandIn::StandIn(std::filesystem::path folder, int volume_mb) : folder_(std::move(folder)) {
  std::filesystem::create_directories(disks());
  std::vector<std::string> argv = {PYTHON_PROGRAM, "-m", "tests.fakes.tensorlake.server", folder_};
  if (volume_mb > 0) {
    const std::string script =
        absl::StrCat("mount -t tmpfs -o size=", volume_mb, R"(m none "$0" && exec "$@")");
    argv.insert(argv.begin(), {"unshare", "--mount", "sh", "-c", script, disks()});
  }
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw std::runtime_error("no sockets");
  socket_.Reset(ends[0]);
  {
    const UniqueFd files[] = {UniqueFd(ends[1]), UniqueFd(dup(ends[1])),
                              UniqueFd(dup(STDERR_FILENO))};
    pid_ = Must(Spawn(argv, files, {{"PATH", "/usr/bin:/bin"}}, SOURCE_FOLDER));
  }
  std::istringstream(ReadLine(socket_.get())) >> settings_["TENSORLAKE_API_URL"] >>
      settings_["TENSORLAKE_API_KEY"];
  if (settings_["TENSORLAKE_API_KEY"].empty())
    throw std::runtime_error("the stand-in did not start");
}

StandIn::~StandIn() {
  socket_.Reset();
  waitpid(pid_, nullptr, 0);
}

}  // namespace fixrunner::executor
