#include "api/json/trajectory.h"

#include "api/json/building.h"
#include "common/status.h"

namespace fixrunner {
namespace {

using json::Json;
using Entry = v1::TranscriptEntry;

// The oldest version that has all we write, since readers refuse any newer than their own.
constexpr char kSchemaVersion[] = "ATIF-v1.6";
constexpr int kDeepestArguments = 64;

// The format takes only an object. Nesting is bounded, since printing it recurses.
Json ArgumentsOf(const Entry::ToolCall& call) {
  bool too_deep = false;
  const auto watch = [&](int depth, Json::parse_event_t, Json&) {
    too_deep |= depth > kDeepestArguments;
    return !too_deep;
  };
  Json arguments = Json::parse(call.arguments(), watch, /*allow_exceptions=*/false);
  return arguments.is_object() && !too_deep ? arguments : Json{{"unparsed", call.arguments()}};
}

Json MetricsOf(const v1::Usage& usage, const std::string& prefix) {
  Json metrics = {{prefix + "prompt_tokens", usage.input_tokens()},
                  {prefix + "completion_tokens", usage.output_tokens()},
                  {prefix + "cached_tokens", usage.cache_read_tokens()}};
  if (usage.has_cost_usd()) metrics[prefix + "cost_usd"] = usage.cost_usd();
  metrics["extra"] = {{"cache_write_tokens", usage.cache_write_tokens()}};
  return metrics;
}

class Steps {
 public:
  void Add(const Entry& entry) {
    switch (entry.kind()) {
      case Entry::KIND_SYSTEM:
        Begin("system", entry);
        break;
      case Entry::KIND_USER:
        Begin("user", entry);
        break;
      case Entry::KIND_MODEL:
        AddReply(entry);
        break;
      case Entry::KIND_TOOL_RESULT:
        AddResult(entry);
        break;
      case Entry::KIND_AGENT_OUTPUT:
        AddOutput(entry);
        break;
      default:
        notices.push_back({{"after_step", steps.size()}, {"text", entry.text()}});
    }
  }

  Json steps = Json::array();
  Json notices = Json::array();

 private:
  Json& Begin(const char* source, const Entry& entry) {
    steps.push_back({{"step_id", steps.size() + 1},
                     {"timestamp", json::TimeJson(entry.time())},
                     {"source", source},
                     {"message", entry.text()},
                     {"extra", {{"attempt_number", entry.attempt_number()}}}});
    return steps.back();
  }

  void AddReply(const Entry& entry) {
    Json& step = Begin("agent", entry);
    if (!entry.reasoning().empty()) step["reasoning_content"] = entry.reasoning();
    for (const Entry::ToolCall& call : entry.tool_calls()) {
      step["tool_calls"].push_back({{"tool_call_id", call.id()},
                                    {"function_name", call.name()},
                                    {"arguments", ArgumentsOf(call)}});
    }
    step["metrics"] = MetricsOf(entry.usage(), "");
    step["extra"]["duration_ms"] = entry.duration_ms();
  }

  // Results follow their reply.
  void AddResult(const Entry& entry) {
    if (steps.empty()) return;
    steps.back()["observation"]["results"].push_back(
        {{"source_call_id", entry.tool_call_id()}, {"content", entry.text()}});
    steps.back()["extra"]["results"].push_back(
        {{"is_error", entry.is_error()}, {"duration_ms", entry.duration_ms()}});
  }

  // One run of an outside agent is one step.
  void AddOutput(const Entry& entry) {
    if (!steps.empty() && steps.back()["source"] == "agent") {
      steps.back()["message"].get_ref<std::string&>() += entry.text();
    } else {
      Begin("agent", entry);
    }
  }
};

}  // namespace

absl::StatusOr<std::string> ToTrajectory(const v1::Run& run, const std::vector<Entry>& transcript) {
  Steps steps;
  // A trajectory is one agent's.
  const auto chosen = std::ranges::find_if(run.candidates(), &v1::CandidateResult::chosen);
  const int candidate = chosen == run.candidates().end() ? 1 : chosen->number();
  for (const Entry& entry : transcript) {
    if (entry.candidate() == 0 || entry.candidate() == candidate) steps.Add(entry);
  }
  if (steps.steps.empty()) {
    return FailedPrecondition("the run has asked no model and no agent");
  }
  Json agent = {{"name", "fixrunner"}, {"version", FIXRUNNER_VERSION}};
  if (!run.model().empty()) agent["model_name"] = run.model();
  if (run.has_agent()) agent["extra"] = {{"command", json::Texts(run.agent().words())}};
  // What an agent's command line used is not known.
  Json totals =
      run.has_agent() && !run.has_usage() ? Json::object() : MetricsOf(run.usage(), "total_");
  totals["total_steps"] = steps.steps.size();
  return json::Print(
      {{"schema_version", kSchemaVersion},
       {"session_id", run.id()},
       {"agent", std::move(agent)},
       {"steps", std::move(steps.steps)},
       {"final_metrics", std::move(totals)},
       {"extra", {{"verdict", json::Name(run.verdict())}, {"notices", std::move(steps.notices)}}}},
      JsonLayout::kIndented);
}

}  // namespace fixrunner
