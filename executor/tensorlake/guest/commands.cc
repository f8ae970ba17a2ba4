#include "executor/tensorlake/guest/commands.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include <iostream>

#include "absl/strings/numbers.h"
#include "common/files.h"
#include "common/status.h"
#include "executor/tensorlake/guest/call.h"
#include "executor/tensorlake/guest/guest_workspace.h"

namespace fixrunner::executor::guest {
namespace {

// Returns only on failure.
absl::Status Serve(const Spool& spool, const std::filesystem::path& repo) {
  // A start may be repeated. The second server then waits for the first to end, and ends too.
  ASSIGN_OR_RETURN(const UniqueFd lock, OpenFile(spool.folder / "lock", O_WRONLY | O_CREAT));
  if (flock(lock.get(), LOCK_EX) != 0) return ErrnoError("cannot lock the mailbox");
  RETURN_IF_ERROR(OpenFile(spool.folder / "served", O_WRONLY | O_CREAT | O_EXCL).status());

  umask(022);
  // Keeps commands out of this process's memory, which knows what they changed.
  prctl(PR_SET_DUMPABLE, 0);
  GuestWorkspace workspace(repo);
  for (int64_t served = 0;;) {
    Call call = Call::AwaitAfter(spool, served);
    served = call.number();
    RETURN_IF_ERROR(call.Finish(workspace.Serve(call)));
  }
}

}  // namespace

int RunGuest(const std::vector<std::string>& arguments) {
  absl::Status failure = Invalid("it is a part of fixrunner-executor, and is started by it");
  int64_t call = 0;
  int64_t reply = 0;
  if (arguments.size() == 3 && arguments[0] == "serve") {
    failure = Serve({arguments[1]}, arguments[2]);
  } else if (arguments.size() == 4 && arguments[0] == "wait" &&
             absl::SimpleAtoi(arguments[2], &call) && absl::SimpleAtoi(arguments[3], &reply)) {
    const absl::StatusOr<bool> came = AwaitReply({arguments[1]}, call, reply);
    if (came.ok()) return *came ? 0 : kNotYet;
    failure = came.status();
  }
  std::cerr << kProgramName << ": " << failure.message() << "\n";
  return 1;
}

}  // namespace fixrunner::executor::guest
