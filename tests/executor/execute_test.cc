#include <csignal>
#include <future>
#include <random>

#include "absl/strings/str_cat.h"
#include "tests/executor/conformance.h"

namespace fixrunner::executor {
namespace {

using ExecuteTest = Conformance;

TEST_P(ExecuteTest, GivesBothStreamsAndTheExitCode) {
  const Ran ran = Run(Script(ForkWith(), "echo out; echo err >/dev/stderr; exit 137"));

  EXPECT_EQ(ran.out, "out\n");
  EXPECT_EQ(ran.err, "err\n");
  EXPECT_EQ(ran.exit.outcome(), v1::OUTCOME_EXITED);
  EXPECT_EQ(ran.exit.code(), 137);
  EXPECT_EQ(ran.exit.signal(), "");
}

TEST_P(ExecuteTest, NamesTheSignalThatEndedTheProgram) {
  const std::string workspace = ForkWith();
  // The executor itself blocks or ignores the last three.
  for (const std::string name : {"KILL", "SEGV", "TERM", "INT", "PIPE"}) {
    const Ran ran = Run(Script(workspace, "kill -s " + name + " $$"));

    EXPECT_EQ(ran.exit.outcome(), v1::OUTCOME_SIGNALLED);
    EXPECT_EQ(ran.exit.signal(), "SIG" + name);
    EXPECT_FALSE(ran.exit.has_code());
  }
}

TEST_P(ExecuteTest, TellsAProgramThatCannotStartFromOneThatFails) {
  const std::string workspace =
      ForkWith({{"data", "text"}, {"script", "#!/no/such/shell\n", v1::FILE_KIND_EXECUTABLE}});
  for (const auto& [program, cause] : KeyValues{{"no-such-program", "was not found"},
                                                {"./data", "Permission denied"},
                                                {"./script", "its interpreter"}}) {
    const v1::Exit exit = Run(Request(workspace, {program})).exit;

    EXPECT_EQ(exit.outcome(), v1::OUTCOME_NOT_STARTED);
    EXPECT_THAT(exit.detail(), AllOf(HasSubstr(program), HasSubstr(cause)));
    EXPECT_FALSE(exit.has_code());
  }
}

TEST_P(ExecuteTest, PassesArgumentsToNoShell) {
  EXPECT_EQ(Run(Request(ForkWith(), {"printf", "[%s]", "$HOME; *", "", "--bind", "a\nb"})).out,
            "[$HOME; *][][--bind][a\nb]");
}

TEST_P(ExecuteTest, FindsProgramsThatAnInstallPutInTheWorkspace) {
  const std::string workspace =
      ForkWith({{"node_modules/.bin/tool", "#!/bin/sh\necho mine", v1::FILE_KIND_EXECUTABLE}});

  EXPECT_EQ(Run(Request(workspace, {"tool"})).out, "mine\n");
}

TEST_P(ExecuteTest, RunsAtThePathsThatItAnnounced) {
  const v1::CreateWorkspaceResponse made = Must(client_->Create());
  Must(client_->Upload(made.lease().id(), {{"hook", "hooked"}}, v1::AREA_SCRATCH));

  EXPECT_EQ(Output(made.lease().id(), "pwd -P; echo $HOME; cat " + made.scratch_path() + "/hook"),
            absl::StrCat(made.repo_path(), "\n", made.home_path(), "\nhooked"));
}

TEST_P(ExecuteTest, GivesTheRequestsVariablesAndNoneOfTheExecutors) {
  Restart({{"MODEL_API_KEY", "hunter2"}, {"OTHER", "hunter2"}});
  v1::ExecuteRequest request = Request(ForkWith(), {"env"});
  (*request.mutable_environment())["GREETING"] = "a=b c";

  EXPECT_THAT(Run(request).out, AllOf(HasSubstr("GREETING=a=b c\n"), Not(HasSubstr("hunter2"))));
}

TEST_P(ExecuteTest, PassesOnOnlyTheStandardDescriptors) {
  // The fourth is the listing's own.
  EXPECT_EQ(Run(Request(ForkWith(), {"ls", "/proc/self/fd"})).out, "0\n1\n2\n3\n");
}

TEST_P(ExecuteTest, StandardInputIsAtItsEnd) {
  const Ran ran = Run(Request(ForkWith(), {"cat"}));

  EXPECT_EQ(ran.exit.outcome(), v1::OUTCOME_EXITED);
  EXPECT_EQ(ran.exit.code(), 0);
  EXPECT_EQ(ran.out, "");
}

TEST_P(ExecuteTest, PassesOnOutputThatIsNotText) {
  EXPECT_EQ(Output(ForkWith(), R"(printf '\377\376\000x')"), std::string("\xff\xfe\0x", 4));
}

TEST_P(ExecuteTest, RefusesRequestsThatCannotRun) {
  const std::string workspace = ForkWith();
  v1::ExecuteRequest bad_name = Request(workspace, {"true"});
  (*bad_name.mutable_environment())["A=B"] = "c";
  v1::ExecuteRequest no_timeout = Request(workspace, {"true"});
  no_timeout.set_timeout_ms(-1);
  const StatusCode invalid = StatusCode::kInvalidArgument;

  EXPECT_THAT(client_->Execute(Request(workspace, {})), FailsWith(invalid, "no program"));
  EXPECT_THAT(client_->Execute(Request(workspace, {{"a\0b", 3}})), FailsWith(invalid, "NUL"));
  EXPECT_THAT(client_->Execute(bad_name), FailsWith(invalid, "A=B"));
  EXPECT_THAT(client_->Execute(no_timeout), FailsWith(invalid, "timeout"));
  EXPECT_THAT(client_->Execute(Request("gone", {"true"})),
              FailsWith(StatusCode::kNotFound, "gone"));
}

TEST_P(ExecuteTest, TakesTheLongestTimeout) {
  v1::ExecuteRequest request = Request(ForkWith(), {"sleep", "0.1"});
  request.set_timeout_ms(std::numeric_limits<int64_t>::max());

  EXPECT_EQ(Run(request).exit.outcome(), v1::OUTCOME_EXITED);
}

TEST_P(ExecuteTest, TimeoutEndsEvenProcessesThatIgnoreIt) {
  v1::ExecuteRequest request =
      Script(ForkWith(), "trap '' TERM; " + Sleep() + " & setsid " + Sleep() + " & wait");
  request.set_timeout_ms(500);
  const v1::Exit exit = Run(request).exit;

  EXPECT_EQ(exit.outcome(), v1::OUTCOME_TIMED_OUT);
  EXPECT_GE(exit.duration_ms(), 500);
  EXPECT_THAT(Sleepers(), IsEmpty());
}

TEST_P(ExecuteTest, TimeoutLetsTheProgramSayWhatHung) {
  v1::ExecuteRequest request = Script(ForkWith(), "trap 'echo hung' TERM; " + Sleep() + " & wait");
  request.set_timeout_ms(1000);
  const Ran ran = Run(request);

  EXPECT_EQ(ran.exit.outcome(), v1::OUTCOME_TIMED_OUT);
  EXPECT_EQ(ran.out, "hung\n");
}

TEST_P(ExecuteTest, OrphansThatHoldTheOutputOpenAreEndedWithTheProgram) {
  const Ran ran = Run(Script(ForkWith(), Sleep() + " & (setsid sh -c 'touch up; " + Sleep() +
                                             "' &); until [ -e up ]; do sleep 0.01; done"));

  EXPECT_EQ(ran.exit.outcome(), v1::OUTCOME_EXITED);
  EXPECT_THAT(Sleepers(), IsEmpty());
}

TEST_P(ExecuteTest, SignallingItsOwnGroupHarmsOnlyTheCommand) {
  const Ran ran = Run(Script(ForkWith(), "setsid " + Sleep() + " & kill -s KILL 0"));

  EXPECT_EQ(ran.exit.signal(), "SIGKILL");
  EXPECT_THAT(Sleepers(), IsEmpty());
}

TEST_P(ExecuteTest, CancelEndsEveryProcessAndLeavesTheWorkspace) {
  const std::string workspace = ForkWith();
  const auto ran =
      client_->Execute(Script(workspace, "echo kept >file; setsid " + Sleep() + " & echo up; wait"),
                       {.on_output = [](auto&) { return false; }});

  EXPECT_THAT(ran, FailsWith(StatusCode::kCancelled, ""));
  ASSERT_TRUE(Eventually([&] { return client_->Read(workspace, "file").ok(); }));
  EXPECT_THAT(Sleepers(), IsEmpty());
  EXPECT_EQ(Output(workspace, "cat file"), "kept\n");
}

TEST_P(ExecuteTest, AWorkspaceServesOneCallAtATimeAndReleaseEndsThatCall) {
  const std::string workspace = ForkWith();
  const auto interfere = [&](auto&) {
    EXPECT_THAT(client_->Read(workspace, "file"), FailsWith(StatusCode::kAborted, "another call"));
    EXPECT_THAT(client_->Snapshot(workspace), FailsWith(StatusCode::kAborted, "another call"));
    EXPECT_OK(client_->Release(workspace));
    EXPECT_THAT(Sleepers(), IsEmpty());
    return true;
  };

  EXPECT_THAT(client_->Execute(Script(workspace, Sleep() + " & echo up; wait"), {interfere}),
              FailsWith(StatusCode::kNotFound, "released"));
}

TEST_P(ExecuteTest, AClientThatStopsReadingHoldsUpNeitherTimeoutNorRelease) {
  const std::string workspace = ForkWith();
  v1::ExecuteRequest request = Script(workspace, Sleep() + " & yes");
  request.set_timeout_ms(1000);
  std::once_flag once;
  const auto stall = [&](auto&) {
    std::call_once(once, [&] {
      EXPECT_TRUE(Eventually([&] { return Sleepers().empty(); }));
      EXPECT_OK(client_->Release(workspace));
    });
    return true;
  };

  client_->Execute(request, {stall}).IgnoreError();
  EXPECT_TRUE(Eventually([&] { return Leftovers().empty(); }));
}

TEST_P(ExecuteTest, NoCommandSurvivesTheExecutorAndTheNextOneCleansUp) {
  for (const int signal : {SIGKILL, SIGINT}) {
    const auto stop = [&](auto&) {
      EXPECT_EQ(daemon_->Stop(signal), signal == SIGINT ? 0 : -1);
      return true;
    };
    EXPECT_FALSE(
        client_->Execute(Script(ForkWith(), "setsid " + Sleep() + " & echo up; wait"), {stop})
            .ok());
    EXPECT_TRUE(Eventually([&] { return Sleepers().empty(); }));

    Restart();
    EXPECT_TRUE(Eventually([&] { return Leftovers().empty(); }))
        << testing::PrintToString(Leftovers());
  }
}

TEST_P(ExecuteTest, NoCommandSurvivesAnExecutorThatIsKilledAsItStartsThem) {
  std::mt19937 random(7);
  for (int round = 0; round < 10; ++round) {
    const v1::ExecuteRequest request = Script(ForkWith(), Sleep());
    auto call = std::async(std::launch::async, [&] { return client_->Execute(request).ok(); });
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 10'000));
    daemon_->Stop(SIGKILL);
    EXPECT_FALSE(call.get());
    Restart();
  }

  EXPECT_TRUE(Eventually([&] { return Leftovers().empty(); }))
      << testing::PrintToString(Leftovers());
}

RUN_IN_MODES(ExecuteTest, AllModes());

}  // namespace
}  // namespace fixrunner::executor
