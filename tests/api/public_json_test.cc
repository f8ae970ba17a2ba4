#include "api/json/public_json.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace fixrunner {
namespace {

using Json = nlohmann::json;

template <typename Message>
Json JsonOf(const std::string& text_proto) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text_proto, &message));
  return Json::parse(ToJson(message));
}

Json CommandWithExit(const std::string& exit) {
  return JsonOf<v1::Run>("attempts { command { argv: ['npm', 'test'] exit {" + exit +
                         "} } }")["attempts"][0]["commands"][0];
}

TEST(RunJsonTest, AQueuedRunHasEveryKey) {
  EXPECT_EQ(JsonOf<v1::Run>(R"(
      id: "r" status: RUN_STATUS_QUEUED source { fixture_id: "f" } max_attempts: 3
      commands { test { words: ["npm", "test"] } } runner: RUNNER_LOCAL engine: ENGINE_REFERENCE
      created_at { seconds: 1767323045 nanos: 678999999 } updated_at { seconds: 1767323045 })"),
            Json::parse(R"({
      "id": "r", "status": "queued", "finalStatus": null, "verdict": null, "message": null,
      "errorMessage": null, "warnings": [], "evidence": null, "changedFiles": [], "diff": null,
      "source": {"type": "fixture", "fixtureId": "f"}, "uploadName": null,
      "commands": {"install": [], "test": ["npm", "test"], "build": []},
      "maxAttempts": 3, "engine": "reference", "model": null, "agent": null, "instruction": null,
      "usage": {"inputTokens": 0, "outputTokens": 0, "costUsd": null},
      "issue": null, "changeSummary": null, "candidates": [],
      "runner": "local", "isolation": null, "tensorlake": null, "keptWorkspace": null,
      "image": null, "imageId": null,
      "directory": null, "env": {}, "asOf": null, "only": [], "toolchains": [],
      "check": null, "patchName": null,
      "resolvedBySwebenchRules": null, "swebench": null,
      "evaluation": null, "restarts": 0, "createdAt": "2026-01-02T03:04:05.678Z",
      "updatedAt": "2026-01-02T03:04:05.000Z", "attempts": []})"));
}

TEST(RunJsonTest, OnlyFailedAndErrorHaveAnErrorMessage) {
  EXPECT_EQ(JsonOf<v1::Run>("status: RUN_STATUS_PASSED message: 'm'")["errorMessage"], nullptr);
  EXPECT_EQ(JsonOf<v1::Run>("status: RUN_STATUS_FAILED message: 'm'")["errorMessage"], "m");
  EXPECT_EQ(JsonOf<v1::Run>("status: RUN_STATUS_ERROR message: 'm'")["errorMessage"], "m");
}

TEST(RunJsonTest, ARunningAttemptHasNoCommand) {
  EXPECT_EQ(JsonOf<v1::Run>(
                "attempts { phase: PHASE_INSTALL status: RUN_STATUS_RUNNING }")["attempts"][0],
            Json::parse(R"({
      "attemptNumber": 0, "phase": "install", "status": "running", "cached": false, "tests": null,
      "createdAt": "1970-01-01T00:00:00.000Z", "patch": null, "commands": [], "checks": [],
      "candidate": null})"));
}

TEST(RunJsonTest, ACommandSucceedsOnlyByExitingWithZero) {
  EXPECT_EQ(CommandWithExit("outcome: OUTCOME_EXITED code: 0")["success"], true);
  EXPECT_EQ(CommandWithExit("outcome: OUTCOME_EXITED code: 1")["success"], false);
  EXPECT_EQ(CommandWithExit("outcome: OUTCOME_TIMED_OUT code: 0")["success"], false);
  EXPECT_EQ(CommandWithExit("outcome: OUTCOME_NOT_STARTED")["success"], false);
}

TEST(RunJsonTest, AKilledCommandHasASignalAndNoExitCode) {
  Json command = CommandWithExit("outcome: OUTCOME_TIMED_OUT signal: 'SIGKILL'");
  EXPECT_EQ(command["command"], "npm");
  EXPECT_EQ(command["args"], Json::array({"test"}));
  EXPECT_EQ(command["exitCode"], nullptr);
  EXPECT_EQ(command["signal"], "SIGKILL");
  EXPECT_EQ(command["timedOut"], true);
}

TEST(RunJsonTest, BytesOfADiffThatAreNotUtf8AreReplaced) {
  EXPECT_EQ(JsonOf<v1::Run>(R"(diff: "+caf\351\n")")["diff"], "+caf\uFFFD\n");
}

TEST(SummaryJsonTest, TheDurationIsTheDifferenceOfTheTimesAsShown) {
  const std::string times = "created_at { nanos: 1999999 } updated_at { seconds: 2 }";
  EXPECT_EQ(JsonOf<v1::RunSummary>("status: RUN_STATUS_PASSED " + times)["durationMs"], 1999);
  EXPECT_EQ(JsonOf<v1::RunSummary>("status: RUN_STATUS_QUEUED " + times)["durationMs"], 0);
}

TEST(SummaryJsonTest, TheLastPageHasNoCursor) {
  EXPECT_EQ(JsonOf<v1::ListRunsResponse>(""),
            Json::parse(R"({"runs": [], "nextCursor": null, "previousCursor": null})"));
}

TEST(EventJsonTest, OutputStaysOnOneLine) {
  v1::RunEvent event;
  event.set_number(7);
  event.mutable_output()->set_stream(v1::STREAM_STDERR);
  event.mutable_output()->set_text("a\r\nb");
  EXPECT_EQ(ToJson(event), R"({"number":7,"time":"1970-01-01T00:00:00.000Z","type":"output",)"
                           R"("attemptNumber":0,"stream":"stderr","text":"a\r\nb"})");
}

TEST(ConfigJsonTest, LeavesOutTheOwnersSettings) {
  EXPECT_EQ(JsonOf<v1::Config>(R"(
      max_stdio_bytes: 2048 default_runner: RUNNER_LOCAL available_runners: RUNNER_LOCAL
      model_reason: "how"
      tensorlake_reason: "why" isolation: ISOLATION_SANDBOX settings { key: "K" value: "v" })"),
            Json::parse(R"({
      "allowCustomRepoPaths": false, "keepWorkspaces": false, "maxStdioBytes": 2048,
      "defaultRunner": "local", "availableRunners": ["local"], "isolation": "sandbox",
      "allowedImageRegistries": [],
      "allowedCommands": [], "namedAgents": [], "defaultTimeouts": {},
      "model": {"configured": false, "reason": "how"},
      "tensorlake": {"configured": false, "reason": "why"}})"));
}

}  // namespace
}  // namespace fixrunner
