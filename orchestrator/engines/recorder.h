#pragma once

#include <string>

#include "orchestrator/engines/engine.h"
#include "orchestrator/engines/secrets.h"

namespace fixrunner::orchestrator {

// Writes an engine's transcript: valid UTF-8, with secrets masked. Its arguments must outlive it.
class Recorder {
 public:
  Recorder(const EngineContext& context, const Secrets& secrets)
      : context_(context), secrets_(secrets) {}

  void BeginAttempt(int number) { attempt_number_ = number; }
  absl::Status Add(v1::TranscriptEntry entry) const;
  absl::Status Add(v1::TranscriptEntry::Kind kind, std::string text) const;

 private:
  const EngineContext& context_;
  const Secrets& secrets_;
  int attempt_number_ = 0;
};

}  // namespace fixrunner::orchestrator
