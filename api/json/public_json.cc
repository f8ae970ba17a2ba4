#include "api/json/public_json.h"

#include <algorithm>

#include "api/json/building.h"

namespace fixrunner {
namespace {

using namespace json;  // NOLINT(google-build-using-namespace)

bool EndedBadly(v1::RunStatus status) {
  return status == v1::RUN_STATUS_FAILED || status == v1::RUN_STATUS_ERROR;
}

Json FinalStatus(v1::RunStatus status) {
  return status == v1::RUN_STATUS_PASSED || EndedBadly(status) ? Name(status) : Json();
}

Json CommandsJson(const v1::Commands& commands) {
  return Object()
      .Add("install", Texts(commands.install().words()))
      .Add("test", Texts(commands.test().words()))
      .Add("build", Texts(commands.build().words()));
}

Json CommandJson(const v1::CommandResult& command) {
  const v1::Exit& exit = command.exit();
  return Object()
      .Add("command", command.argv().empty() ? "" : command.argv(0))
      .Add("args", Texts(command.argv(), 1))
      .Add("cwd", command.cwd())
      .Add("startedAt", TimeJson(command.started_at()))
      .Add("finishedAt", TimeJson(command.finished_at()))
      .Add("durationMs", exit.duration_ms())
      .Add("success", exit.outcome() == v1::OUTCOME_EXITED && exit.code() == 0)
      .Add("outcome", Name(exit.outcome()))
      .Add("exitCode", exit.has_code() ? Json(exit.code()) : Json())
      .Add("signal", TextOrNull(exit.signal()))
      .Add("timedOut", exit.outcome() == v1::OUTCOME_TIMED_OUT)
      .Add("detail", TextOrNull(exit.detail()))
      .Add("refusedHosts", Texts(exit.refused_hosts()))
      .Add("stdout", command.stdout())
      .Add("stderr", command.stderr())
      .Add("truncated", command.truncated())
      .Add("runner", Name(command.runner()))
      .Add("sandboxId", TextOrNull(command.sandbox_id()));
}

Json CountsJson(const v1::TestCounts& counts) {
  return Object()
      .Add("passed", counts.passed())
      .Add("failed", counts.failed())
      .Add("skipped", counts.skipped());
}

Json CheckJson(const v1::Check& check) {
  return Object()
      .Add("kind", Name(check.kind()))
      .Add("round", check.round() > 0 ? Json(check.round()) : Json())
      .Add("subject", TextOrNull(check.subject()))
      .Add("cached", check.cached())
      .Add("tests", check.has_tests() ? CountsJson(check.tests()) : Json())
      .Add("command", check.has_command() ? CommandJson(check.command()) : Json());
}

Json PatchJson(const v1::PatchSummary& patch) {
  return Object().Add("summary", patch.summary()).Add("changedFiles", Texts(patch.changed_files()));
}

Json NumberOrNull(int number) { return number > 0 ? Json(number) : Json(); }

Json AttemptJson(const v1::Attempt& attempt) {
  Json commands = Json::array();
  if (attempt.has_command()) commands.push_back(CommandJson(attempt.command()));
  return Object()
      .Add("attemptNumber", attempt.number())
      .Add("phase", Name(attempt.phase()))
      .Add("candidate", NumberOrNull(attempt.candidate()))
      .Add("status", Name(attempt.status()))
      .Add("createdAt", TimeJson(attempt.created_at()))
      .Add("cached", attempt.cached())
      .Add("tests", attempt.has_tests() ? CountsJson(attempt.tests()) : Json())
      .Add("patch", attempt.has_patch() ? PatchJson(attempt.patch()) : Json())
      .Add("commands", std::move(commands))
      .Add("checks", Each(attempt.checks(), CheckJson));
}

Object PlaceOfHunk(const v1::Hunk& hunk) {
  return Object().Add("path", hunk.path()).Add("line", hunk.line()).Add("lines", hunk.lines());
}

Json HunkJson(const v1::Hunk& hunk) {
  return PlaceOfHunk(hunk)
      .Add("oldLine", hunk.old_line())
      .Add("oldLines", hunk.old_lines())
      .Add("state", Name(hunk.state()))
      .Add("neededBy", Texts(hunk.needed_by()));
}

Json RenamingJson(const v1::Evidence::Renaming& renaming) {
  return Object().Add("before", renaming.before()).Add("after", renaming.after());
}

Json SuspicionJson(const v1::Evidence::Suspicion& suspicion) {
  return Object()
      .Add("path", suspicion.path())
      .Add("line", suspicion.line())
      .Add("reason", suspicion.reason());
}

Json FailureJson(const v1::Evidence::Failure& failure) {
  return Object()
      .Add("id", failure.id())
      .Add("message", failure.message())
      .Add("path", TextOrNull(failure.path()))
      .Add("line", failure.line() > 0 ? Json(failure.line()) : Json());
}

Json ReproducingJson(const v1::Evidence::ReproducingTest& test) {
  return Object()
      .Add("id", test.id())
      .Add("path", TextOrNull(test.path()))
      .Add("line", NumberOrNull(test.line()))
      .Add("before", test.before())
      .Add("after", Name(test.after()));
}

Json SidesJson(const v1::Sides& sides) {
  return Object().Add("base", sides.base()).Add("head", sides.head());
}

Json EvidenceJson(const v1::Evidence& evidence) {
  Json untested = Json::array();
  for (const v1::Hunk& hunk : evidence.hunks()) {
    if (hunk.state() == v1::Hunk::STATE_UNTESTED) untested.push_back(PlaceOfHunk(hunk));
  }
  return Object()
      .Add("kind", Name(evidence.kind()))
      .Add("fixed", Texts(evidence.fixed()))
      .Add("stillFailing", Texts(evidence.still_failing()))
      .Add("broken", Texts(evidence.broken()))
      .Add("missing", Texts(evidence.missing()))
      .Add("flaky", Texts(evidence.flaky()))
      .Add("setAside", Texts(evidence.set_aside()))
      .Add("unsteadyBefore", Texts(evidence.unsteady_before()))
      .Add("vacuous", Texts(evidence.vacuous()))
      .Add("rewritten", Texts(evidence.rewritten()))
      .Add("removed", Texts(evidence.removed()))
      .Add("renamed", Each(evidence.renamed(), RenamingJson))
      .Add("settingsChanged", Texts(evidence.settings_changed()))
      .Add("untested", std::move(untested))
      .Add("hunks", Each(evidence.hunks(), HunkJson))
      .Add("hunksNotTried",
           std::ranges::count(evidence.hunks(), v1::Hunk::STATE_NOT_TRIED, &v1::Hunk::state))
      .Add("suspicious", Each(evidence.suspicious(), SuspicionJson))
      .Add("failures", Each(evidence.failures(), FailureJson))
      .Add("reproduction", Each(evidence.reproduction(), ReproducingJson))
      .Add("control", Name(evidence.control()))
      .Add("controlReason", TextOrNull(evidence.control_reason()));
}

Json CandidateJson(const v1::CandidateResult& candidate) {
  return Object()
      .Add("number", candidate.number())
      .Add("chosen", candidate.chosen())
      .Add("verdict", Name(candidate.verdict()))
      .Add("message", TextOrNull(candidate.message()))
      .Add("evidence", candidate.has_evidence() ? EvidenceJson(candidate.evidence()) : Json())
      .Add("changeSummary", TextOrNull(candidate.change_summary()))
      .Add("diff", candidate.has_diff() ? Json(candidate.diff()) : Json())
      .Add("changedLines", candidate.changed_lines())
      .Add("otherTests", candidate.other_tests())
      .Add("otherTestsPassed", candidate.other_tests_passed())
      .Add("usage", UsageOf(candidate.usage()));
}

Json PlaceJson(const v1::EvalPlace& place) {
  if (place.eval_id().empty()) return nullptr;
  return Object()
      .Add("id", place.eval_id())
      .Add("name", TextOrNull(place.eval_name()))
      .Add("taskId", place.task_id())
      .Add("sample", place.sample() > 0 ? Json(place.sample()) : Json());
}

Json SandboxJson(const v1::Sandbox& sandbox) {
  return Object()
      .Add("sandboxId", TextOrNull(sandbox.id()))
      .Add("sandboxName", TextOrNull(sandbox.name()))
      .Add("image", TextOrNull(sandbox.image()))
      .Add("remoteRoot", sandbox.remote_root())
      .Add("cleanupStatus", Name(sandbox.cleanup()));
}

Json ToolCallJson(const v1::TranscriptEntry::ToolCall& call) {
  return Object().Add("id", call.id()).Add("name", call.name()).Add("arguments", call.arguments());
}

Json EntryJson(const v1::TranscriptEntry& entry) {
  const v1::Usage& usage = entry.usage();
  return Object()
      .Add("kind", Name(entry.kind()))
      .Add("time", TimeJson(entry.time()))
      .Add("attemptNumber", entry.attempt_number())
      .Add("candidate", NumberOrNull(entry.candidate()))
      .Add("text", entry.text())
      .Add("reasoning", TextOrNull(entry.reasoning()))
      .Add("toolCalls", Each(entry.tool_calls(), ToolCallJson))
      .Add("toolCallId", TextOrNull(entry.tool_call_id()))
      .Add("isError", entry.is_error())
      .Add("durationMs", entry.duration_ms())
      .Add("usage", entry.has_usage()
                        ? UsageOf(usage).Add("cachedTokens", usage.cache_read_tokens())
                        : Json());
}

Json ToolchainJson(const v1::Toolchain& toolchain) {
  return Object()
      .Add("name", toolchain.name())
      .Add("version", toolchain.version())
      .Add("fetched", toolchain.fetched())
      .Add("reason", toolchain.reason());
}

Json RunJson(const v1::Run& run) {
  return Object()
      .Add("id", run.id())
      .Add("status", Name(run.status()))
      .Add("finalStatus", FinalStatus(run.status()))
      .Add("verdict", Name(run.verdict()))
      .Add("message", TextOrNull(run.message()))
      .Add("errorMessage", EndedBadly(run.status()) ? Json(run.message()) : Json())
      .Add("warnings", Texts(run.warnings()))
      .Add("evidence", run.has_evidence() ? EvidenceJson(run.evidence()) : Json())
      .Add("changedFiles", Texts(run.changed_files()))
      .Add("diff", run.has_diff() ? Json(run.diff()) : Json())
      .Add("source", SourceJson(run.source()))
      .Add("uploadName", TextOrNull(run.upload_name()))
      .Add("check", run.has_check() ? SidesJson(run.check()) : Json())
      .Add("patchName", TextOrNull(run.patch_name()))
      .Add("evaluation", PlaceJson(run.evaluation()))
      .Add("resolvedBySwebenchRules", ResolvedJson(run))
      .Add("swebench", GradeJson(run))
      .AddUnlessNull("harbor", HarborJson(run))
      .Add("commands", CommandsJson(run.commands()))
      .Add("directory", TextOrNull(run.directory()))
      .Add("env", TextsByName(run.env()))
      .Add("toolchains", Each(run.toolchains(), ToolchainJson))
      .Add("image", TextOrNull(run.image()))
      .Add("imageId", TextOrNull(run.image_id()))
      .Add("asOf", TextOrNull(run.as_of()))
      .Add("only", Texts(run.only()))
      .Add("maxAttempts", run.max_attempts())
      .Add("engine", Name(run.engine()))
      .Add("model", TextOrNull(run.model()))
      .Add("agent", run.has_agent() ? Texts(run.agent().words()) : Json())
      .Add("instruction", TextOrNull(run.instruction()))
      .Add("issue", TextOrNull(run.issue()))
      .Add("changeSummary", TextOrNull(run.change_summary()))
      .Add("candidates", Each(run.candidates(), CandidateJson))
      .Add("usage", UsageOf(run.usage()))
      .Add("runner", Name(run.runner()))
      .Add("isolation", Name(run.isolation()))
      .Add("tensorlake",
           run.runner() == v1::RUNNER_TENSORLAKE ? SandboxJson(run.sandbox()) : Json())
      .Add("keptWorkspace", TextOrNull(run.kept_workspace()))
      .Add("restarts", run.restarts())
      .Add("createdAt", TimeJson(run.created_at()))
      .Add("updatedAt", TimeJson(run.updated_at()))
      .Add("attempts", Each(run.attempts(), AttemptJson));
}

int64_t DurationMs(const v1::RunSummary& summary) {
  if (summary.status() == v1::RUN_STATUS_QUEUED) return 0;
  return UnixMillis(summary.updated_at()) - UnixMillis(summary.created_at());
}

Json SummaryJson(const v1::RunSummary& summary) {
  return Object()
      .Add("id", summary.id())
      .Add("status", Name(summary.status()))
      .Add("finalStatus", FinalStatus(summary.status()))
      .Add("verdict", Name(summary.verdict()))
      .Add("source", SourceJson(summary.source()))
      .Add("uploadName", TextOrNull(summary.upload_name()))
      .Add("check", summary.has_check() ? SidesJson(summary.check()) : Json())
      .Add("patchName", TextOrNull(summary.patch_name()))
      .Add("evaluation", PlaceJson(summary.evaluation()))
      .Add("engine", Name(summary.engine()))
      .Add("runner", Name(summary.runner()))
      .Add("createdAt", TimeJson(summary.created_at()))
      .Add("updatedAt", TimeJson(summary.updated_at()))
      .Add("durationMs", DurationMs(summary))
      .Add("attemptCount", summary.attempt_count());
}

Json EventJson(const v1::RunEvent& event) {
  Object head = Object().Add("number", event.number()).Add("time", TimeJson(event.time()));
  switch (event.kind_case()) {
    case v1::RunEvent::kStatus:
      return std::move(head)
          .Add("type", "status")
          .Add("status", Name(event.status().status()))
          .Add("finalStatus", FinalStatus(event.status().status()))
          .Add("verdict", Name(event.status().verdict()))
          .Add("message", TextOrNull(event.status().message()));
    case v1::RunEvent::kAttempt:
      return std::move(head).Add("type", "attempt").Add("attempt", AttemptJson(event.attempt()));
    case v1::RunEvent::kOutput:
      return std::move(head)
          .Add("type", "output")
          .Add("attemptNumber", event.output().attempt_number())
          .Add("stream", Name(event.output().stream()))
          .Add("text", event.output().text());
    case v1::RunEvent::kTranscript:
      return std::move(head).Add("type", "transcript").Add("entry", EntryJson(event.transcript()));
    case v1::RunEvent::KIND_NOT_SET:
      break;
  }
  return std::move(head).Add("type", nullptr);
}

Json Unconfigured(const std::string& reason) {
  return Object().Add("configured", false).Add("reason", reason);
}

Json ModelJson(const v1::Config& config) {
  if (config.model().empty()) return Unconfigured(config.model_reason());
  return Object()
      .Add("configured", true)
      .Add("provider", config.model_provider())
      .Add("name", config.model());
}

Json TensorlakeJson(const v1::Config& config) {
  if (std::ranges::count(config.available_runners(), v1::RUNNER_TENSORLAKE) == 0) {
    return Unconfigured(config.tensorlake_reason());
  }
  return Object()
      .Add("configured", true)
      .Add("defaultImage", TextOrNull(config.tensorlake_image()));
}

Json NamedAgentJson(const v1::Config::NamedAgent& agent) {
  return Object().Add("name", agent.name()).Add("refusal", TextOrNull(agent.refusal()));
}

Json ConfigJson(const v1::Config& config) {
  const auto runner_name = [](int runner) { return Name(static_cast<v1::Runner>(runner)); };
  return Object()
      .Add("allowCustomRepoPaths", config.allow_custom_repo_paths())
      .Add("keepWorkspaces", config.keep_workspaces())
      .Add("maxStdioBytes", config.max_stdio_bytes())
      .Add("defaultRunner", Name(config.default_runner()))
      .Add("availableRunners", Each(config.available_runners(), runner_name))
      .Add("isolation", Name(config.isolation()))
      .Add("allowedCommands", Texts(config.allowed_commands()))
      .Add("allowedImageRegistries", Texts(config.allowed_image_registries()))
      .Add("defaultTimeouts", TimeoutsJson(config.default_timeouts()))
      .Add("namedAgents", Each(config.named_agents(), NamedAgentJson))
      .Add("model", ModelJson(config))
      .Add("tensorlake", TensorlakeJson(config));
}

Json FixtureJson(const v1::Fixture& fixture) {
  return Object()
      .Add("id", fixture.id())
      .Add("name", fixture.name())
      .Add("description", fixture.description())
      .Add("language", fixture.language())
      .Add("expectedFailingArea", fixture.expected_failing_area())
      .Add("defaultCommands", CommandsJson(fixture.default_commands()));
}

Json TestJson(const v1::TestResult& test) {
  return Object()
      .Add("id", test.id())
      .Add("status", Name(test.status()))
      .Add("file", TextOrNull(test.file()))
      .Add("message", TextOrNull(test.message()))
      .Add("retried", test.retried());
}

}  // namespace

std::string ToJson(const v1::Run& run, JsonLayout layout) { return Print(RunJson(run), layout); }

std::string ToJson(const v1::RunSummary& summary, JsonLayout layout) {
  return Print(SummaryJson(summary), layout);
}

std::string ToJson(const v1::ListRunsResponse& page, JsonLayout layout) {
  return Print(Object()
                   .Add("runs", Each(page.runs(), SummaryJson))
                   .Add("nextCursor", TextOrNull(page.next_cursor()))
                   .Add("previousCursor", TextOrNull(page.previous_cursor())),
               layout);
}

std::string ToJson(const v1::RunEvent& event, JsonLayout layout) {
  return Print(EventJson(event), layout);
}

std::string ToJson(const v1::Config& config, JsonLayout layout) {
  return Print(ConfigJson(config), layout);
}

std::string ToJson(const v1::ListFixturesResponse& list, JsonLayout layout) {
  return Print(Object().Add("fixtures", Each(list.fixtures(), FixtureJson)), layout);
}

std::string ToJson(const v1::ListTestsResponse& list, JsonLayout layout) {
  return Print(Object().Add("tests", Each(list.tests(), TestJson)), layout);
}

}  // namespace fixrunner
