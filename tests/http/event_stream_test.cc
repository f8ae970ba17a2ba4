#include "common/http/event_stream.h"

#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/support/status_matchers.h"

namespace fixrunner {
namespace {

using Events = std::vector<StreamEvent>;

Events Parse(absl::string_view stream) { return EventStreamParser().Feed(stream).value(); }

TEST(EventStreamTest, JoinsDataLinesAndStripsOneSpace) {
  EXPECT_EQ(Parse("\xEF\xBB\xBF"
                  "event:a\ndata:x:y\ndata\ndata:  z\n\ndata: next\n\n"),
            (Events{{"a", "x:y\n\n z"}, {"", "next"}}));
}

TEST(EventStreamTest, DropsCommentsEmptyEventsAndAnUnfinishedOne) {
  EXPECT_EQ(Parse(":\n\n: PROCESSING\n\nevent: a\ndata:\n\nid: 1\ndata: x\n\ndata: cut\n"),
            (Events{{"", "x"}}));
}

TEST(EventStreamTest, BoundsAnEventButNotTheStream) {
  EventStreamParser parser(20);
  for (int i = 0; i < 10; ++i) EXPECT_OK(parser.Feed("data: 0123456789\n\n"));
  EXPECT_THAT(parser.Feed("data: 0123456789\ndata: 0123456789\n"),
              FailsWith(absl::StatusCode::kResourceExhausted, "over 20 bytes"));
  EXPECT_FALSE(EventStreamParser(20).Feed(std::string(21, ':')).ok());
}

TEST(EventStreamTest, ReadsWhatWasWrittenWhateverTheLineEndsAndSplits) {
  std::mt19937 random(1);
  const auto one_of = [&](std::vector<std::string> all) { return all[random() % all.size()]; };
  for (int round = 0; round < 2000; ++round) {
    std::string stream;
    const auto write_line = [&](absl::string_view line) {
      // An LF right after a CR would be part of the same line end.
      const bool after_cr = line.empty() && stream.ends_with('\r');
      absl::StrAppend(&stream, line, one_of({"\r", "\r\n", after_cr ? "\r" : "\n"}));
    };
    Events written(random() % 5);
    for (StreamEvent& event : written) {
      event.name = one_of({"", "delta"});
      do {
        event.data += one_of({"a", " ", ":", "data: ", "é", "\xFF", std::string(1, '\0'), "b\n"});
      } while (random() % 4 != 0);
      if (!event.name.empty()) write_line("event: " + event.name);
      for (const absl::string_view line : absl::StrSplit(event.data, '\n')) {
        write_line(absl::StrCat("data: ", line));
        if (random() % 3 == 0) write_line(one_of({":", ": data: no", "retry: 5", "datas: no"}));
      }
      write_line("");
    }

    EventStreamParser parser;
    Events read;
    for (size_t at = 0, size = 0; at < stream.size(); at += size) {
      size = random() % 9;
      ASSERT_OK_AND_ASSIGN(const Events events, parser.Feed(stream.substr(at, size)));
      read.insert(read.end(), events.begin(), events.end());
    }
    ASSERT_EQ(read, written) << testing::PrintToString(stream);
  }
}

}  // namespace
}  // namespace fixrunner
