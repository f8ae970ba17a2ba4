// Times single operations for the benchmark. Usage: fork_timer EXECUTOR_ADDRESS
// It reads requests from stdin, and answers each with the seconds that it took:
//   bubblewrap  `true` under bare bubblewrap
//   N           fork a snapshot of N files, execute `true` there and release it, all over gRPC

#include <spawn.h>
#include <sys/wait.h>

#include <chrono>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "common/logging.h"
#include "common/status.h"
#include "orchestrator/executors/endpoint.h"
#include "orchestrator/verdict/judge.h"
#include "orchestrator/workspaces/workspace.h"

namespace fixrunner::orchestrator {
namespace {

absl::Status RunBareBubblewrap() {
  const char* const argv[] = {"bwrap",
                              "--unshare-all",
                              "--die-with-parent",
                              "--ro-bind",
                              "/",
                              "/",
                              "--dev",
                              "/dev",
                              "--proc",
                              "/proc",
                              "true",
                              nullptr};
  pid_t pid = 0;
  int status = -1;
  if (posix_spawnp(&pid, argv[0], nullptr, nullptr, const_cast<char**>(argv), environ) == 0) {
    waitpid(pid, &status, 0);
  }
  return status == 0 ? absl::OkStatus() : absl::InternalError("bubblewrap failed");
}

absl::StatusOr<Lease> MakeSnapshot(WorkspaceFactory& workspaces, int size) {
  Change files;
  for (int i = 0; i < size; ++i) files.emplace(absl::StrCat(i / 100, "/", i), File("content\n"));
  ASSIGN_OR_RETURN(Workspace workspace, workspaces.Fork(Lease(), files, {}));
  return std::move(workspace).Snapshot({});
}

absl::Status RunInFork(WorkspaceFactory& workspaces, const Lease& snapshot) {
  ASSIGN_OR_RETURN(Workspace workspace, workspaces.Fork(snapshot, {}, {}));
  Command command{.timeout_seconds = 60};
  command.argv.add_words("true");
  CommandLog log(1024);
  ASSIGN_OR_RETURN(const v1::CommandResult result, workspace.Run(command, log));
  return Succeeded(result.exit()) ? absl::OkStatus() : absl::InternalError(result.DebugString());
}

absl::Status AnswerRequests(const std::string& address) {
  SetUpLogging("fork_timer", "warn", /*json=*/false);  // Keeps stdout for the answers.
  const Endpoint endpoint(address, "", {}, [] {});
  WorkspaceFactory workspaces(endpoint.executor(), {},
                              [](v1::Isolation) { return absl::OkStatus(); });
  std::map<std::string, Lease> snapshots;
  for (std::string request; std::getline(std::cin, request);) {
    const bool is_bare = request == "bubblewrap";
    if (!is_bare && !snapshots.contains(request)) {
      ASSIGN_OR_RETURN(snapshots[request], MakeSnapshot(workspaces, std::stoi(request)));
    }
    const auto start = std::chrono::steady_clock::now();
    RETURN_IF_ERROR(is_bare ? RunBareBubblewrap() : RunInFork(workspaces, snapshots[request]));
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
              << std::endl;
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace fixrunner::orchestrator

int main(int argc, char** argv) {
  const absl::Status status = fixrunner::orchestrator::AnswerRequests(argc == 2 ? argv[1] : "");
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
