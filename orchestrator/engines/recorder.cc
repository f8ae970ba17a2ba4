#include "orchestrator/engines/recorder.h"

#include "api/rules/clock.h"
#include "common/text.h"

namespace fixrunner::orchestrator {

absl::Status Recorder::Add(v1::TranscriptEntry entry) const {
  const auto clean = [&](std::string* text) { *text = ToValidUtf8(secrets_.Mask(*text)); };
  clean(entry.mutable_text());
  clean(entry.mutable_reasoning());
  for (v1::TranscriptEntry::ToolCall& call : *entry.mutable_tool_calls()) {
    clean(call.mutable_name());
    clean(call.mutable_arguments());
  }
  *entry.mutable_time() = TimestampNow();
  entry.set_attempt_number(attempt_number_);
  return sink_(entry);
}

absl::Status Recorder::Add(v1::TranscriptEntry::Kind kind, std::string text) const {
  v1::TranscriptEntry entry;
  entry.set_kind(kind);
  entry.set_text(std::move(text));
  return Add(std::move(entry));
}

}  // namespace fixrunner::orchestrator
