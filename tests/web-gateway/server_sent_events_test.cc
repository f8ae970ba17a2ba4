#include "web-gateway/server_sent_events.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

namespace fixrunner::gateway {
namespace {

// Gives no event, and ends once its readers have waited for `length` in all. No real time passes.
class QuietCall : public RpcCall {
 public:
  QuietCall(absl::Duration length, absl::Status ending) : left_(length), ending_(ending) {}

  bool Write(const google::protobuf::MessageLite& /*message*/, bool /*is_last*/) override {
    return true;
  }
  void WritesDone() override {}
  bool Read(google::protobuf::MessageLite& /*message*/, absl::Duration timeout) override {
    left_ -= timeout;
    if (left_ <= absl::ZeroDuration()) end = ending_;
    return false;
  }

 private:
  absl::Duration left_;
  absl::Status ending_;
};

std::string Relay(EventStream& events, bool client_left) {
  std::ostringstream out;
  RelayEvents(events, out, [&] { return client_left; });
  return out.str();
}

TEST(RelayEventsTest, SendsACommentEveryFifteenQuietSeconds) {
  EventStream events(std::make_unique<QuietCall>(absl::Seconds(40), absl::OkStatus()));
  EXPECT_EQ(Relay(events, /*client_left=*/false), ": keep-alive\n\n: keep-alive\n\n");
}

TEST(RelayEventsTest, DoesNotWaitForTheRunOnceTheClientHasLeft) {
  EventStream events(std::make_unique<QuietCall>(absl::Seconds(2), absl::OkStatus()));
  Relay(events, /*client_left=*/true);
  EXPECT_EQ(events.end(), std::nullopt);
}

TEST(RelayEventsTest, SaysWhenTheStreamBroke) {
  EventStream events(std::make_unique<QuietCall>(absl::Seconds(1), absl::UnavailableError("gone")));
  EXPECT_THAT(Relay(events, /*client_left=*/false), testing::StartsWith(": interrupted"));
}

}  // namespace
}  // namespace fixrunner::gateway
