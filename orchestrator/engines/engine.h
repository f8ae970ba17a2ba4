#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/engines/installed_agent.h"
#include "orchestrator/engines/spending.h"
#include "orchestrator/trees/tree.h"
#include "orchestrator/workspaces/workspace.h"

namespace fixrunner::orchestrator {

// What is still wrong.
struct Feedback {
  // The latest attempt that ran tests.
  int attempt_number = 0;
  // In plain words, with no advice that is meant for users.
  std::string verdict;
  // The tests that stand in the way, with their messages.
  std::vector<v1::TestResult> failures;
  // The output of the command that failed. Empty if none did.
  std::string output;
  std::vector<std::string> set_aside;
  // Hidden tests ran, so `verdict`, `failures` and `output` are withheld.
  bool is_hidden = false;
};

struct Proposal {
  // Against the source tree, whatever was proposed before. Empty: the engine has nothing to offer.
  Change change;
  // What the change is, or why there is none.
  std::string summary;
  // There was a patch, but it is no diff or does not apply.
  bool rejected = false;
  std::vector<std::string> warnings;
  // Protected paths whose edits did not apply, and so are not in `change`.
  std::vector<std::string> set_aside;
  // These two are of work in a Container, which gives no `change`.
  bool timed_out = false;
  bool left_processes = false;
};

// A workspace whose state is the engine's work. Its task is the instruction alone.
struct Container {
  Workspace* workspace = nullptr;
  int timeout_seconds = 0;
  // What decides that, for messages.
  std::string timeout_origin;
};

enum class EnginePhase {
  kRepair,
  // It writes tests that show a reported bug, and only those are taken from its change.
  kReproduce,
};

// All that an engine is given. It is made from the task without its hidden parts, so no engine can
// leak them. What it refers to must outlive the engine.
struct EngineContext {
  // With only the instruction, the commands, their directory and timeouts, and the engine's own
  // fields.
  v1::RunRequest request;
  const Tree& source;
  // What the reference fix is.
  std::string reference_summary;
  // A new fork of the installed source.
  std::function<absl::StatusOr<Workspace>()> fork;
  // Tests the source with the change, in a new fork. `name` is a test's id or a part of it, a file
  // or a folder; empty for all. Only `verdict`, `failures` and `output` are set. INVALID_ARGUMENT:
  // no test has that name.
  std::function<absl::StatusOr<Feedback>(const Change&, const std::string& name, int seconds)>
      run_tests;
  // Null unless the request's agent is a named one.
  AgentInstaller install_agent;
  // An agent's command line gets none of the operator's grants.
  bool withholds_grants = false;
  std::function<bool(absl::string_view path)> is_protected;
  // Whether the unchanged tests write there.
  std::function<bool(const std::string& path)> is_generated;
  std::function<absl::Status(const v1::TranscriptEntry&)> record;
  // What all the run's engines have used, before a restart too.
  Spending spent;
  // The last change that was offered before a restart. The first feedback is then about that.
  Change earlier;
  std::stop_token stop;
  // Its number among the engines that work side by side.
  int candidate = 1;
  EnginePhase phase = EnginePhase::kRepair;
  // In place of `source`, `fork` and `run_tests`.
  std::optional<Container> container;
};

// Where patches come from. One engine serves one phase of one candidate.
class Engine {
 public:
  virtual ~Engine() = default;
  // An error is a fault of the engine, its model or the executor, never a poor patch.
  virtual absl::StatusOr<Proposal> Propose(const Feedback& feedback) = 0;
  // Whether it has stopped at a limit that EngineContext::spent counts towards.
  virtual bool RanOutOfBudget() const { return false; }
};

struct EngineSettings;

// The engine that the request names. `settings` must outlive it.
std::unique_ptr<Engine> MakeEngine(EngineContext context, const EngineSettings& settings);

// Lets the configured model work in a fork with tools, in one conversation for the whole run.
std::unique_ptr<Engine> MakeModelEngine(EngineContext context, const EngineSettings& settings);
// Runs the request's agent in a fork, once for each attempt, and proposes what it changed.
std::unique_ptr<Engine> MakeAgentEngine(EngineContext context, const EngineSettings& settings);

// INVALID_ARGUMENT if the request's patch or edits would write outside the tree.
absl::Status CheckPatchPaths(const v1::RunRequest& request, const Tree& source);

}  // namespace fixrunner::orchestrator
