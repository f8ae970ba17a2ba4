#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/engines/secrets.h"

namespace fixrunner::orchestrator {

// Writes an engine's transcript: valid UTF-8, with secrets masked. The secrets must outlive it.
class Recorder {
 public:
  using Sink = std::function<absl::Status(const v1::TranscriptEntry&)>;

  Recorder(Sink sink, const Secrets& secrets) : sink_(std::move(sink)), secrets_(secrets) {}

  void BeginAttempt(int number) { attempt_number_ = number; }
  absl::Status Add(v1::TranscriptEntry entry) const;
  absl::Status Add(v1::TranscriptEntry::Kind kind, std::string text) const;

 private:
  const Sink sink_;
  const Secrets& secrets_;
  int attempt_number_ = 0;
};

}  // namespace fixrunner::orchestrator
