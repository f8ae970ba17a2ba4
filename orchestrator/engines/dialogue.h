#pragma once

#include <functional>
#include <set>
#include <stop_token>
#include <string>

#include "orchestrator/engines/budget.h"
#include "orchestrator/engines/conversation.h"
#include "orchestrator/engines/recorder.h"

namespace fixrunner::orchestrator {

// The tools that a file of prompts/ describes.
std::vector<ToolSpec> ToolsIn(absl::string_view name);

// One conversation with the configured model: kept inside its window, charged to one budget, and
// recorded. An error is a fault of the model's API, of the recorder or of a tool.
class Dialogue {
 public:
  using Tools = std::function<absl::StatusOr<CallResult>(const ToolUse&)>;

  // How often in a row a reply that cannot be acted on is sent back.
  static constexpr int kMaxStumbles = 2;

  // `prompt` has the model's name, the system text and the tools. `settings` must have a model, and
  // outlive this, as must `recorder`.
  Dialogue(Prompt prompt, const EngineSettings& settings, const Spending& spent,
           const Recorder& recorder, std::stop_token stop);

  absl::Status Say(const std::string& text);
  // Gets one reply, and answers its calls. If it was cut short, the model is told so.
  absl::StatusOr<ModelReply> TakeTurn(const Tools& tools);

  const Budget& budget() const { return budget_; }
  const std::set<std::string>& warnings() const { return warnings_; }
  std::string CutShortWarning() const;
  // What the first message, and a tool's result, may take.
  size_t BriefingBytes() const;
  size_t ResultBytes() const;

 private:
  absl::Status Warn(const std::string& text);
  absl::StatusOr<ModelReply> Ask();
  absl::StatusOr<ModelReply> CompleteWithinWindow();
  absl::Status CallTools(const ModelReply& reply, const Tools& tools);
  std::string CutShortText() const;

  const EngineSettings& settings_;
  const Recorder& recorder_;
  const std::stop_token stop_;
  Budget budget_;
  Conversation conversation_;
  std::set<std::string> warnings_;
  bool warned_of_server_ = false;
};

}  // namespace fixrunner::orchestrator
