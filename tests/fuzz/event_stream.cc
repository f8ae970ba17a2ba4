#include "common/http/event_stream.h"

#include "tests/fuzz/fuzzing.h"

void fixrunner::Fuzz(absl::string_view input) {
  const std::vector<StreamEvent> whole = EventStreamParser().Feed(input).value();
  EventStreamParser parser;
  std::vector<StreamEvent> pieced;
  for (absl::string_view rest = input; !rest.empty();) {
    const absl::string_view piece = rest.substr(0, 1 + static_cast<uint8_t>(rest[0]) % 5);
    rest.remove_prefix(piece.size());
    const std::vector<StreamEvent> more = parser.Feed(piece).value();
    pieced.insert(pieced.end(), more.begin(), more.end());
  }
  Require(pieced == whole, "the events are the same wherever the bytes are split");
  EventStreamParser(16).Feed(input).IgnoreError();
}
