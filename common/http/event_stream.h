#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace fixrunner {

struct StreamEvent {
  // Empty if it has no `event` field.
  std::string name;
  // Its `data` lines, joined by LF.
  std::string data;

  bool operator==(const StreamEvent&) const = default;
};

// Reads server-sent events from bytes that are split anywhere. Comments, other fields and events
// with no data are dropped, and so is an event that the stream's end cuts short.
class EventStreamParser {
 public:
  explicit EventStreamParser(size_t max_event_bytes = size_t{16} << 20)
      : max_event_bytes_(max_event_bytes) {}

  // Gives the events that these bytes complete.
  // RESOURCE_EXHAUSTED: an event is over the limit, and the parser is of no more use.
  absl::StatusOr<std::vector<StreamEvent>> Feed(absl::string_view bytes);

 private:
  void EndLine(std::vector<StreamEvent>& events);

  size_t max_event_bytes_;
  std::string line_;
  StreamEvent event_;
  bool on_first_line_ = true;
  bool after_carriage_return_ = false;
};

}  // namespace fixrunner
