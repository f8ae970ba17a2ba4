#pragma once

#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/engines/agent_recipes.h"

namespace fixrunner::orchestrator {

// Reads the JSON Lines that a named agent prints. The recipe must outlive it.
class AgentEvents {
 public:
  explicit AgentEvents(const AgentRecipe& agent) : agent_(agent) {}

  // Gives the text of the events that `data` completes. Any other line stays as it is.
  std::string Read(absl::string_view data);
  // What follows the last line's end.
  const std::string& rest() const { return line_; }
  // With a cost only if the agent knows its model's prices.
  v1::Usage usage() const;

 private:
  std::string ReadLine(const std::string& line);

  const AgentRecipe& agent_;
  std::string line_;
  std::string last_shown_;
  std::map<std::string, double> sums_;
};

}  // namespace fixrunner::orchestrator
