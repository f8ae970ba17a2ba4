#include "common/http/event_stream.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace fixrunner {

absl::StatusOr<std::vector<StreamEvent>> EventStreamParser::Feed(absl::string_view bytes) {
  std::vector<StreamEvent> events;
  for (const char byte : bytes) {
    if (std::exchange(after_carriage_return_, byte == '\r') && byte == '\n') continue;
    if (byte == '\r' || byte == '\n') {
      EndLine(events);
    } else if (line_.size() + event_.data.size() < max_event_bytes_) {
      line_ += byte;
    } else {
      return absl::ResourceExhaustedError(
          absl::StrCat("an event is over ", max_event_bytes_, " bytes"));
    }
  }
  return events;
}

void EventStreamParser::EndLine(std::vector<StreamEvent>& events) {
  absl::string_view line = line_;
  if (std::exchange(on_first_line_, false)) absl::ConsumePrefix(&line, "\xEF\xBB\xBF");
  const std::pair<absl::string_view, absl::string_view> field =
      absl::StrSplit(line, absl::MaxSplits(':', 1));
  const absl::string_view value = absl::StripPrefix(field.second, " ");
  if (line.empty()) {
    if (!event_.data.empty()) event_.data.pop_back();
    if (!event_.data.empty()) events.push_back(std::move(event_));
    event_ = {};
  } else if (field.first == "data") {
    absl::StrAppend(&event_.data, value, "\n");
  } else if (field.first == "event") {
    event_.name = std::string(value);
  }
  line_.clear();
}

}  // namespace fixrunner
