#include "web-gateway/server_sent_events.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

namespace fixrunner::gateway {
namespace {

// Gives no event, and ends once its readers have waited for `length` in all. No real time passes.
class QuietStream : public EventStream {
 public:
  QuietStream(absl::Duration length, absl::Status ending) : left_(length), ending_(ending) {}

  std::optional<v1::RunEvent> Next(absl::Duration timeout) override {
    left_ -= timeout;
    if (left_ <= absl::ZeroDuration()) end_ = ending_;
    return std::nullopt;
  }
  const std::optional<absl::Status>& end() const override { return end_; }

 private:
  absl::Duration left_;
  absl::Status ending_;
  std::optional<absl::Status> end_;
};

std::string Relay(EventStream& events, bool client_left) {
  std::ostringstream out;
  RelayEvents(events, out, [&] { return client_left; });
  return out.str();
}

TEST(RelayEventsTest, SendsACommentEveryFifteenQuietSeconds) {
  QuietStream events(absl::Seconds(40), absl::OkStatus());
  EXPECT_EQ(Relay(events, /*client_left=*/false), ": keep-alive\n\n: keep-alive\n\n");
}

TEST(RelayEventsTest, DoesNotWaitForTheRunOnceTheClientHasLeft) {
  QuietStream events(absl::Seconds(2), absl::OkStatus());
  Relay(events, /*client_left=*/true);
  EXPECT_EQ(events.end(), std::nullopt);
}

TEST(RelayEventsTest, SaysWhenTheStreamBroke) {
  QuietStream events(absl::Seconds(1), absl::UnavailableError("gone"));
  EXPECT_THAT(Relay(events, /*client_left=*/false), testing::StartsWith(": interrupted"));
}

}  // namespace
}  // namespace fixrunner::gateway
