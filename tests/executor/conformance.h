#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/executor/client.h"
#include "tests/executor/daemon_process.h"
#include "tests/executor/stand_in.h"
#include "tests/support/status_matchers.h"

namespace fixrunner::executor {

using absl::StatusCode;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// One way to run the executor.
struct Mode {
  std::string name;
  KeyValues settings;
  // As an ordinary user, who gets no cgroup. Only root's tests have these modes.
  bool as_nobody = false;
  // On the Tensorlake runner, against its stand-in.
  bool remote = false;
};
std::ostream& operator<<(std::ostream& out, const Mode& mode);

std::vector<Mode> AllModes();
// Those whose names start so: `plain`, `sandbox`, `sandbox_overlay` or `sandbox_copy`.
std::vector<Mode> ModesOf(const std::string& prefix);

#define RUN_IN_MODES(suite, modes)                                    \
  INSTANTIATE_TEST_SUITE_P(Executor, suite, testing::ValuesIn(modes), \
                           testing::PrintToStringParamName())

// Tests against a running executor. The helpers throw when a call fails.
class Conformance : public testing::TestWithParam<Mode> {
 protected:
  // Skips where the machine refuses the mode, except under CI=true.
  void SetUp() override;
  // With these on top of the mode's settings. The folders stay.
  void Restart(KeyValues settings = {}, int volume_mb = 0);

  // Each gives the id of a lease.
  std::string NewWorkspace(const std::vector<File>& files = {});
  std::string Fork(const std::string& snapshot);
  // A fork whose snapshot has these files, and what this script made.
  std::string ForkWith(const std::vector<File>& files = {}, const std::string& script = "");

  static v1::ExecuteRequest Request(const std::string& workspace, std::vector<std::string> argv);
  static v1::ExecuteRequest Script(const std::string& workspace, const std::string& script);
  Ran Run(const v1::ExecuteRequest& request) { return Must(client_->Execute(request)); }
  // The script must succeed. Gives its standard output.
  std::string Output(const std::string& workspace, const std::string& script);

  // The program of subject/main.cc, as `./subject`.
  static File Subject();
  // Sleeps for ever, and shows in Sleepers().
  std::string Sleep() const { return "sleep " + sleep_seconds_; }
  std::vector<std::string> Sleepers() const { return ProcessesWith(sleep_seconds_); }

  // Of the executor's: processes, mounts, cgroups, folders of workspaces, and remote sandboxes.
  std::vector<std::string> Leftovers() const;

  Installation installation_{GetParam().as_nobody};
  std::optional<StandIn> stand_in_;
  std::optional<DaemonProcess> daemon_;
  std::optional<Client> client_;

 private:
  std::string sleep_seconds_;
};

// Whether it comes true within a time that no healthy run needs.
bool Eventually(const std::function<bool()>& condition);

}  // namespace fixrunner::executor
