#include "orchestrator/runs/setup_failure.h"

#include <gmock/gmock.h>

namespace fixrunner::orchestrator {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

v1::CommandResult Printing(const std::string& output) {
  v1::CommandResult command;
  command.mutable_exit()->set_outcome(v1::OUTCOME_EXITED);
  command.set_stderr(output);
  return command;
}

struct Case {
  const char* output;
  // The end of the cause, and a part of the advice. With none, there must be no advice.
  const char* cause;
  std::string advice = "";
};

// As the tools print them, with shorter paths.
const Case kCases[] = {
    {"ERROR: Could not find a version that satisfies the requirement six==0.0.99 (from versions: "
     "0.9.0)\n"
     "ERROR: No matching distribution found for six==0.0.99\n",
     "No matching distribution found for six==0.0.99"},
    {"INFO: pip is looking at multiple versions of a\n"
     "ERROR: Package 'a' requires a different Python: 3.11.7 not in '>=3.99'\n",
     "3.11.7 not in '>=3.99'", R"([toolchains], set `python = ">=3.99")"},
    {"  error: subprocess-exited-with-error\n      building 'a' extension\n"
     "      a.c:1:10: fatal error: libpq-fe.h: No such file or directory\n      compilation "
     "terminated.\n"
     "  ERROR: Failed building wheel for a\n",
     "libpq-fe.h: No such file or directory", R"(package that has "libpq-fe.h")"},
    {"      Traceback (most recent call last):\n      ValueError: first\n      RuntimeError: no "
     "licence key\n"
     "error: metadata-generation-failed\n",
     "RuntimeError: no licence key"},
    {"error: No solution found when resolving dependencies\n"
     "  cause: Because there is no version of six==0.0.99 and you require six==0.0.99, we can "
     "conclude\n",
     "no version of six==0.0.99 and you require six==0.0.99, we can conclude"},
    {"error: No solution found when resolving dependencies\n  cause: Because the current Python "
     "version "
     "(3.11.7) does not satisfy Python>=3.99 and a==1 depends on Python>=3.99\n",
     "depends on Python>=3.99", R"(python = ">=3.99")"},
    {"npm warn deprecated x: Error: old\nnpm error code ETARGET\nnpm error notarget No matching "
     "version found for ms@99.0.0.\n"
     "npm error A complete log of this run can be found in: /a.log\n",
     "No matching version found for ms@99.0.0."},
    {"npm error code EBADENGINE\nnpm error engine Unsupported engine\n"
     "npm error notsup Required: {\"node\":\"^14.1\"}\nnpm error notsup Actual:   "
     "{\"node\":\"v20.20.2\"}\n",
     R"(Actual: {"node":"v20.20.2"})", R"(node = "^14.1")"},
    {"> protoc x\nsh: 1: protoc: not found\nnpm error code 127\nnpm error command failed\n",
     "protoc: not found", R"(Install "protoc")"},
    {"/bin/sh: 1: cargo: not found\nerror Command failed with exit code 127.\n", "cargo: not found",
     R"(rust = "*")"},
    {"➤ YN0000: ┌ Post-resolution validation\n"
     "➤ YN0002: │ a@workspace:. doesn't provide rollup (pd38a67), requested by b.\n"
     "➤ YN0060: │ c is listed by your project with version 1.0.0 (p1), which doesn't satisfy 2.\n"
     "➤ YN0013: │ d@npm:1.0.0 can't be found in the cache and will be fetched\n"
     "➤ YN0001: │ RequestError: Bad response: 502\n    at ClientRequest.emit (node:events:526:24)\n"
     "➤ YN0000: · Failed with errors in 1m 1s\n",
     "RequestError: Bad response: 502"},
    {" ERR_PNPM_NO_MATCHING_VERSION  No matching version found for ms@99.0.0\n\nThe latest release "
     "of ms is \"2.1.3\".\n",
     "No matching version found for ms@99.0.0"},
    {" ERR_PNPM_UNSUPPORTED_ENGINE  Unsupported environment\n\nYour Node version is incompatible "
     "with \"/a\".\n\n"
     "Expected version: >=14 <17\nGot: v20.20.2\n\nTo fix this issue, install the required Node "
     "version.\n",
     "Got: v20.20.2", R"(node = ">=14 <17")"},
    {"warning a@1.0.0: No license field\nerror Couldn't find any versions for \"ms\" that matches "
     "\"99.0.0\"\ninfo Visit the docs\n",
     "that matches \"99.0.0\""},
    {"error a@1.0.0: The engine \"node\" is incompatible with this module. Expected version "
     "\"^14.1\". Got \"20.20.2\"\n"
     "error Found incompatible module.\n",
     "Got \"20.20.2\"", R"(node = "^14.1")"},
    {"go: go.mod requires go >= 1.99 (running go 1.26.8; GOTOOLCHAIN=local)\n",
     "GOTOOLCHAIN=local)", R"(go = ">=1.99")"},
    {"go: example.com/a@v1.99.0: reading a.mod: 403 Forbidden\n\tserver response: not available.\n",
     "403 Forbidden server response: not available."},
    {"error: rustc 1.95.0 is not supported by the following packages:\n  a@0.1.0 requires rustc "
     "1.199\n",
     "requires rustc 1.199", R"(rust = ">=1.199")"},
    {"    Updating the index\nerror: failed to select a version for the requirement `itoa = "
     "\"^99\"`\nrequired by package `a`\n",
     "`itoa = \"^99\"`"},
    {"\x1b[0m[ERROR] Failed to execute goal compile on project a: Fatal error compiling: error: "
     "invalid target release: 99 -> [Help 1]\n"
     "[ERROR] \n[ERROR] To see the full stack trace of the errors, re-run Maven with the -e "
     "switch.\n",
     "invalid target release: 99", R"(java = "99")"},
    {"* What went wrong:\nCould not compile build file.\n> startup failed:\n"
     "  General error during semantic analysis: Unsupported class file major version 61\n",
     "major version 61", R"(java = "<17")"},
    {"FAILURE: Build failed with an exception.\n\n* What went wrong:\nA problem occurred.\n> "
     "Plugin with id 'x' not found.\n\n* Try:\n> Run with --info.\n",
     "A problem occurred. > Plugin with id 'x' not found."},
    {"CMake Error at CMakeLists.txt:1 (cmake_minimum_required):\n  CMake 9.1 or higher is "
     "required.  You are running version 3.25.1\n",
     "running version 3.25.1", R"(cmake = ">=9.1")"},
    {"-- Could NOT find Doxygen\nCMake Error at Find.cmake:230 (message):\n  Could NOT find ALSA "
     "(missing: ALSA_LIBRARY)\nCall Stack (most recent call first):\n",
     "(missing: ALSA_LIBRARY)", R"(package that has "ALSA")"},
    {"E   ModuleNotFoundError: No module named 'distutils'\n", "'distutils'", R"(python = "3.11")"},
    {"    url = os.environ[\"DATABASE_URL\"]\n<frozen os>:679: in __getitem__\n    ???\nE   "
     "KeyError: 'DATABASE_URL'\n",
     "KeyError: 'DATABASE_URL'", "[env], set `DATABASE_URL"},
    {"generating\nthe schema is stale\n\n", "the schema is stale"},
};

TEST(SetUpFailureTest, PicksTheCauseAndAdvisesOnlyOnEvidence) {
  for (const Case& one : kCases) {
    const SetUpFailure failure = ExplainFailure(Printing(one.output));
    EXPECT_THAT(failure.cause, EndsWith(one.cause));
    EXPECT_THAT(failure.advice, HasSubstr(one.advice)) << one.output;
    EXPECT_EQ(failure.advice.empty(), one.advice.empty()) << failure.advice;
  }
}

TEST(SetUpFailureTest, ALongLineKeepsTheCauseAtItsEnd) {
  const std::string cause =
      ExplainFailure(Printing("[ERROR] Plugin a could not be resolved: " + std::string(900, 'x') +
                              ": Unknown host repo.example -> [Help 1]\n[ERROR] Re-run Maven\n"))
          .cause;
  EXPECT_THAT(cause, EndsWith("Unknown host repo.example"));
  EXPECT_LT(cause.size(), 450);
}

TEST(SetUpFailureTest, AFailedAssertionIsNoFaultOfTheEnvironment) {
  EXPECT_FALSE(FindEnvironmentFault(Printing("AssertionError: 6 !== 5\nKeyError: 'NAME'\n")));
  EXPECT_FALSE(FindEnvironmentFault(Printing("Error: Cannot find module './sum'\n")));
  EXPECT_EQ(ExplainFailure(Printing("")).Text(), "");
}

TEST(SetUpFailureTest, NamesARefusedHostButNoCauseOfATimeout) {
  v1::CommandResult command = Printing("fetching\n");
  command.mutable_exit()->set_outcome(v1::OUTCOME_TIMED_OUT);
  command.mutable_exit()->add_refused_hosts("files.example");
  EXPECT_EQ(ExplainFailure(command).Text(),
            " It was kept from reaching files.example; INSTALL_ALLOWED_HOSTS decides that.");
}

}  // namespace
}  // namespace fixrunner::orchestrator
