#pragma once

#include <string>

#include "orchestrator/engines/engine_workspace.h"
#include "orchestrator/models/model.h"

namespace fixrunner::orchestrator {

// What any set of tools needs. In these, INVALID_ARGUMENT is the model's mistake.
absl::StatusOr<nlohmann::json> ArgumentsOf(const ToolUse& call);
absl::StatusOr<std::string> TextArgument(const nlohmann::json& arguments, const char* name);
absl::StatusOr<int64_t> IntegerArgument(const nlohmann::json& arguments, const char* name,
                                        int64_t otherwise);
// About `bytes` of its text, from the argument `line` to `end`.
absl::StatusOr<std::string> PartOfFile(const std::string& path, const File& file,
                                       const nlohmann::json& arguments, size_t bytes);
// Makes such a mistake a result that tells the model what to change.
absl::StatusOr<CallResult> AnswerTo(const ToolUse& call, absl::StatusOr<CallResult> result);

struct ShellCall {
  CallResult result;
  bool left_processes = false;
};
// Runs a model's command. Its result has about `bytes` at most.
absl::StatusOr<ShellCall> CallShell(Workspace& workspace, const std::string& command,
                                    int timeout_seconds, size_t bytes);

// Carries out a model's calls of the tools for repairs. Its arguments must outlive it.
class Toolbox {
 public:
  // A result has about `result_bytes` at most.
  Toolbox(EngineWorkspace& workspace, const EngineContext& context, size_t result_bytes)
      : workspace_(workspace), context_(context), result_bytes_(result_bytes) {}

  // A bad call is an OK result that tells the model what to change. An error is the executor's.
  absl::StatusOr<CallResult> Call(const ToolUse& call, int timeout_seconds);

 private:
  // In all of these, INVALID_ARGUMENT is the model's mistake.
  absl::StatusOr<CallResult> Dispatch(const ToolUse& call, int timeout_seconds);
  absl::StatusOr<CallResult> Test(absl::string_view name, int timeout_seconds);
  absl::StatusOr<CallResult> Edit(const std::string& path, std::string old_text,
                                  std::string new_text);
  absl::StatusOr<std::string> Write(const std::string& path, std::string content);

  absl::StatusOr<std::string> InRepository(absl::string_view path) const;
  absl::StatusOr<std::optional<File>> Find(const std::string& path);
  absl::StatusOr<File> Load(const std::string& path);
  absl::StatusOr<std::string> Store(const std::string& path, File file);

  EngineWorkspace& workspace_;
  const EngineContext& context_;
  const size_t result_bytes_;
};

}  // namespace fixrunner::orchestrator
