#include <csignal>

#include "tests/executor/conformance.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

class DaemonTest : public Conformance {
 protected:
  // Of a second executor, which must refuse to start.
  std::string RefusalToStart(KeyValues settings) {
    settings.insert({"EXECUTOR_LISTEN", "unix:" + (installation_.folder() / "other").native()});
    DaemonProcess other(installation_, settings);
    EXPECT_EQ(other.Stop(other.address().empty() ? 0 : SIGTERM), 2);
    return other.Log();
  }

  // Gives a PATH whose `bwrap` is this script.
  std::string PathWithBubblewrap(const std::string& script) {
    const fs::path stub = installation_.Write("stubs/bwrap", "#!/bin/sh\n" + script, 0755);
    return stub.parent_path().native() + ":/usr/bin:/bin";
  }

  v1::Finding FindingOn(const std::string& topic) {
    const v1::DescribeResponse description = Must(client_->Describe({}, /*diagnose=*/true));
    for (const v1::Finding& finding : description.findings()) {
      if (finding.topic() == topic) return finding;
    }
    return {};
  }
};

TEST_P(DaemonTest, DescribesItsRunnerSettingsAndMissingPrograms) {
  Restart({{"LIMIT_MEMORY_MB", "123"}});
  const v1::DescribeResponse description = Must(client_->Describe({"sh", "no-such-program"}));

  ASSERT_EQ(description.runners_size(), 1);
  EXPECT_EQ(description.runners(0).runner(), v1::RUNNER_LOCAL);
  EXPECT_EQ(description.runners(0).isolation(), v1::ISOLATION_NONE);
  EXPECT_THAT(description.runners(0).missing_programs(), ElementsAre("no-such-program"));
  EXPECT_EQ(description.settings().at("LIMIT_MEMORY_MB"), "123");
  EXPECT_THAT(description.findings(), IsEmpty());
  EXPECT_EQ(FindingOn("sandbox").level(), v1::Finding::LEVEL_WARNING);
  EXPECT_THAT(FindingOn("limits").detail(), HasSubstr("123 MB"));
}

TEST_P(DaemonTest, RefusesARunnerThatItDoesNotHave) {
  v1::Placement placement;
  placement.set_runner(v1::RUNNER_TENSORLAKE);

  EXPECT_THAT(client_->Create("", placement), FailsWith(StatusCode::kFailedPrecondition, "local"));
}

TEST_P(DaemonTest, SaysWhatAnUnconfiguredRunnerNeeds) {
  const v1::DescribeResponse description = Must(client_->Describe());

  ASSERT_EQ(description.unconfigured_runners_size(), 1);
  EXPECT_EQ(description.unconfigured_runners(0).runner(), v1::RUNNER_TENSORLAKE);
  EXPECT_EQ(description.unconfigured_runners(0).refusal(),
            "The Tensorlake runner is not configured: the executor needs TENSORLAKE_API_KEY");
  EXPECT_EQ(FindingOn("tensorlake").detail(), "off; TENSORLAKE_API_KEY turns this runner on");
}

TEST_P(DaemonTest, TakesOnlyAWellFormedAndUnusedIdForALease) {
  const std::string id(32, 'a');

  EXPECT_EQ(Must(client_->CreateAs(id)).lease().id(), id);
  for (const std::string& refused : {id, id + "a", std::string(32, 'z')}) {
    EXPECT_THAT(client_->CreateAs(refused), FailsWith(StatusCode::kInvalidArgument, "new lease"));
  }
  EXPECT_EQ(Output(id, "echo ran"), "ran\n");
  Must(client_->Release(id));
  EXPECT_TRUE(Eventually([&] { return Leftovers().empty(); }));
}

TEST_P(DaemonTest, EveryCallNeedsTheToken) {
  Restart({{"EXECUTOR_LISTEN", "127.0.0.1:0"}, {"EXECUTOR_TOKEN", "the-right-token-0123456789"}});
  Client wrong(daemon_->address(), "wrong");

  for (const absl::Status& status :
       {client_->Describe().status(), wrong.Describe().status(), wrong.Create().status(),
        wrong.Upload("w", {{"f"}}), wrong.Execute(Request("w", {"true"})).status(),
        wrong.Read("w", "f").status(), wrong.ListChanges("w").status(),
        wrong.Snapshot("w").status(), wrong.LeaseSnapshot("k").status(), wrong.Renew({}),
        wrong.Release("w").status(), wrong.Prune().status()}) {
    EXPECT_EQ(status.code(), StatusCode::kUnauthenticated);
  }
  const auto description = Client(daemon_->address(), "the-right-token-0123456789").Describe();
  EXPECT_THAT(Must(description).DebugString(), Not(HasSubstr("the-right-token")));
}

TEST_P(DaemonTest, RefusesToListenOnTcpWithoutAToken) {
  EXPECT_THAT(RefusalToStart({{"EXECUTOR_LISTEN", "127.0.0.1:0"}}), HasSubstr("EXECUTOR_TOKEN"));
}

TEST_P(DaemonTest, RefusesOverlaysWithoutASandbox) {
  EXPECT_THAT(RefusalToStart({{"LOCAL_ISOLATION", "none"},
                              {"LOCAL_FORKS", "overlay"},
                              {"WORKSPACE_ROOT", installation_.folder() / "second"}}),
              HasSubstr("LOCAL_FORKS"));
}

TEST_P(DaemonTest, RefusesAnotherExecutorsRootAndLeavesItsWorkspaces) {
  const std::string workspace = NewWorkspace({{"file", "mine"}});

  EXPECT_THAT(RefusalToStart({}), HasSubstr("another executor"));
  EXPECT_EQ(Output(workspace, "cat file"), "mine");
}

TEST_P(DaemonTest, DeletesNothingOfTheUsersUnderItsRoot) {
  const fs::path clashing = installation_.Write("first/snapshots/holiday.jpg", "photo");
  const fs::path beside = installation_.Write("second/notes/todo", "text");

  EXPECT_THAT(RefusalToStart({{"WORKSPACE_ROOT", installation_.folder() / "first"}}),
              HasSubstr("`snapshots` that fixrunner did not make"));
  Restart({{"WORKSPACE_ROOT", installation_.folder() / "second"}});
  Must(client_->Prune());
  EXPECT_TRUE(fs::exists(clashing));
  EXPECT_TRUE(fs::exists(beside));
}

TEST_P(DaemonTest, APlainCommandFindsNoProjectAboveItsWorkspace) {
  installation_.Write("package.json", R"({"name": "the user's"})");

  EXPECT_EQ(Output(ForkWith(), "until [ -e package.json ]; do cd ..; done; cat package.json"),
            "{\"private\": true}\n");
}

TEST_P(DaemonTest, WithNoSandboxOnlyTrustedCodeRuns) {
  Restart({{"LOCAL_ISOLATION", "sandbox"},
           {"PATH", PathWithBubblewrap("echo 'bwrap: uid map: Permission denied' >&2; exit 1")}});
  const v1::RunnerDescription runner = Must(client_->Describe()).runners(0);
  const auto refused = FailsWith(StatusCode::kFailedPrecondition, runner.refusal());
  v1::Placement trusted;
  trusted.set_trusted(true);

  EXPECT_EQ(runner.isolation(), v1::ISOLATION_UNSPECIFIED);
  EXPECT_THAT(runner.refusal(),
              AllOf(HasSubstr("uid map: Permission denied"), HasSubstr("user namespaces"),
                    HasSubstr("LOCAL_ISOLATION=none")));
  EXPECT_THAT(client_->Create(), refused);
  EXPECT_THAT(client_->LeaseSnapshot("key"), refused);
  EXPECT_EQ(FindingOn("sandbox").level(), v1::Finding::LEVEL_PROBLEM);

  const v1::CreateWorkspaceResponse made = Must(client_->Create("", trusted));
  EXPECT_EQ(made.isolation(), v1::ISOLATION_NONE);
  EXPECT_FALSE(made.offline());
  EXPECT_EQ(Output(made.lease().id(), "echo ran"), "ran\n");
  EXPECT_THAT(client_->Create(Must(client_->Snapshot(made.lease().id()))), refused);
}

RUN_IN_MODES(DaemonTest, ModesOf("plain"));

using TwoRunnersTest = DaemonTest;

TEST_P(TwoRunnersTest, DescribesBothAndHowToGetANetwork) {
  const v1::DescribeResponse description = Must(client_->Describe());

  ASSERT_EQ(description.runners_size(), 2);
  EXPECT_EQ(description.runners(1).runner(), v1::RUNNER_TENSORLAKE);
  EXPECT_THAT(description.unconfigured_runners(), IsEmpty());
  EXPECT_EQ(Must(client_->Create()).network_remedy(),
            "use the local runner and set LOCAL_TEST_NETWORK=true");
}

TEST_P(TwoRunnersTest, NeitherForksTheOthersSnapshot) {
  v1::Placement local;
  local.set_runner(v1::RUNNER_LOCAL);
  const std::string here = Must(client_->Snapshot(Must(client_->Create("", local)).lease().id()));
  const std::string there = Must(client_->Snapshot(NewWorkspace()));
  const auto refused = FailsWith(StatusCode::kFailedPrecondition, "another runner");

  EXPECT_THAT(client_->Create(here), refused);
  EXPECT_THAT(client_->Create(there, local), refused);
}

RUN_IN_MODES(TwoRunnersTest, ModesOf("tensorlake"));

using BubblewrapTest = DaemonTest;

TEST_P(BubblewrapTest, OneWithNoOverlaysGivesCopiesUnlessOverlaysAreDemanded) {
  const std::string path = PathWithBubblewrap(R"(
      case "$*" in *--overlay*) echo 'bwrap: Unknown option --overlay-src' >&2; exit 1;; esac
      exec bwrap "$@")");
  Restart({{"PATH", path}, {"LOCAL_FORKS", "auto"}});
  EXPECT_EQ(Output(ForkWith({{"file", "text"}}), "cat /workspace/repo/file"), "text");
  EXPECT_THAT(FindingOn("forks").detail(), AllOf(HasSubstr("copies"), HasSubstr("Unknown option")));

  Restart({{"PATH", path}, {"LOCAL_FORKS", "overlay"}});
  EXPECT_THAT(client_->Create(), FailsWith(StatusCode::kFailedPrecondition, "LOCAL_FORKS"));
}

TEST_P(BubblewrapTest, ASandboxThatBreaksLaterFailsTheCallAndRunsNothing) {
  Restart({{"PATH", PathWithBubblewrap("exec bwrap \"$@\"")}});
  const std::string workspace = ForkWith();
  PathWithBubblewrap("echo 'bwrap: no more namespaces' >&2; exit 1");

  EXPECT_THAT(client_->Execute(Script(workspace, "touch ran")),
              FailsWith(StatusCode::kInternal, "no more namespaces"));
  EXPECT_THAT(Must(client_->ListChanges(workspace)), IsEmpty());
}

TEST_P(BubblewrapTest, ItsOptionsTakeARootWithAnyName) {
  Restart({{"WORKSPACE_ROOT", installation_.folder() / "a b,c:d\\e"}, {"LOCAL_FORKS", "auto"}});

  EXPECT_EQ(Output(ForkWith({{"file", "text"}}), "cat file"), "text");
}

RUN_IN_MODES(BubblewrapTest, ModesOf("sandbox_copy"));

}  // namespace
}  // namespace fixrunner::executor
