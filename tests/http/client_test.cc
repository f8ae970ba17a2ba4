#include "common/http/client.h"

#include <future>

#include "tests/support/loopback.h"

namespace fixrunner {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using enum absl::StatusCode;

class HttpClientTest : public testing::Test {
 protected:
  // Gives the server's end, with the request's head read into `head_`.
  Peer Start(HttpBodySink sink = nullptr) {
    response_ = std::async(std::launch::async,
                           [this, sink] { return StreamHttp(request_, sink, stop_.get_token()); });
    Peer peer = server_.Accept();
    head_ = peer.ReadHead();
    return peer;
  }

  LoopbackServer server_;
  HttpRequest request_{.url = "http://" + server_.As("127.0.0.1") + "/path"};
  std::stop_source stop_;
  std::string head_;
  std::future<absl::StatusOr<HttpResponse>> response_;
};

TEST_F(HttpClientTest, SendsARequestAndGivesTheWholeResponse) {
  request_.method = "PUT";
  request_.headers = {{"x-key", "k"}};
  request_.body = std::string("a\0b.", 4);
  const Peer peer = Start();
  EXPECT_THAT(head_, AllOf(StartsWith("PUT /path "), HasSubstr("\r\nx-key: k\r\n")));
  EXPECT_EQ(peer.ReadThrough("."), request_.body);
  peer.Send("HTTP/1.1 201 Made\r\nX-Id:  7 \r\nContent-Length: 2\r\n\r\nok");

  ASSERT_OK_AND_ASSIGN(const HttpResponse response, response_.get());
  EXPECT_EQ(response.status, 201);
  EXPECT_EQ(response.Header("x-id"), "7");
  EXPECT_EQ(response.body, "ok");
}

TEST_F(HttpClientTest, StreamsUntilTheSinkHasHadEnough) {
  std::string got;
  const Peer peer = Start([&](const HttpResponse& head, absl::string_view bytes) {
    got = head.Header("x-id") + std::string(bytes);
    return false;
  });
  peer.Send("HTTP/1.1 200 OK\r\nx-id: 7\r\nContent-Length: 99\r\n\r\na");

  EXPECT_OK(response_.get());
  EXPECT_EQ(got, "7a");
}

TEST_F(HttpClientTest, KeepsTheBodyOfARedirectAndDoesNotFollowIt) {
  const LoopbackServer other;
  const Peer peer = Start([](const HttpResponse&, absl::string_view) { return true; });
  peer.Send("HTTP/1.1 307 Moved\r\nContent-Length: 2\r\nLocation: http://" + other.As("127.0.0.1") +
            "\r\n\r\ngo");

  ASSERT_OK_AND_ASSIGN(const HttpResponse response, response_.get());
  EXPECT_EQ(response.body, "go");
  EXPECT_FALSE(other.WasContacted());
}

TEST_F(HttpClientTest, TellsARefusedConnectionFromABrokenOne) {
  Start().Close();
  EXPECT_THAT(response_.get(), FailsWith(kAborted, ""));

  request_.url = "http://" + LoopbackServer().As("127.0.0.1");
  EXPECT_THAT(SendHttp(request_), FailsWith(kUnavailable, "connect"));
}

TEST_F(HttpClientTest, GivesUpOnSilence) {
  request_.idle_timeout = absl::Milliseconds(50);
  const Peer peer = Start();
  EXPECT_THAT(response_.get(), FailsWith(kAborted, "nothing came for 50ms"));
}

TEST_F(HttpClientTest, StopEndsTheCallAndItsConnection) {
  const Peer peer = Start();
  stop_.request_stop();
  EXPECT_THAT(response_.get(), FailsWith(kCancelled, ""));
  EXPECT_EQ(peer.ReadToEnd(), "");
}

TEST_F(HttpClientTest, BoundsTheResponse) {
  request_.max_response_bytes = 3;
  Start().Send("HTTP/1.1 200 OK\r\n\r\nfour");
  EXPECT_THAT(response_.get(), FailsWith(kResourceExhausted, "over 3 bytes"));
}

TEST_F(HttpClientTest, RefusesABrokenHeaderAndAnotherScheme) {
  request_.headers = {{"x-key", "a\r\nx-more: b"}};
  EXPECT_THAT(SendHttp(request_), FailsWith(kInvalidArgument, "x-key"));
  EXPECT_THAT(SendHttp({.url = "ftp://" + server_.As("127.0.0.1")}),
              FailsWith(kInvalidArgument, "ftp"));
  EXPECT_FALSE(server_.WasContacted());
}

TEST_F(HttpClientTest, ReachesLoopbackWithoutTheProxy) {
  const LoopbackServer proxy;
  setenv("http_proxy", ("http://" + proxy.As("127.0.0.1")).c_str(), 1);
  setenv("no_proxy", "other", 1);
  Start().Send("HTTP/1.1 204 None\r\n\r\n");
  EXPECT_FALSE(proxy.WasContacted());
}

TEST(RetryAfterTest, ReadsSecondsAndDates) {
  const auto wait = [](const std::string& value) {
    return HttpResponse{.headers = {{"retry-after", value}}}.RetryAfter(absl::UnixEpoch());
  };
  EXPECT_EQ(wait("1.5"), absl::Milliseconds(1500));
  EXPECT_EQ(wait("-3"), absl::ZeroDuration());
  EXPECT_EQ(wait("Thu, 01 Jan 1970 00:02:00 GMT"), absl::Minutes(2));
  for (const char* value : {"", "soon", "nan"}) EXPECT_EQ(wait(value), std::nullopt);
}

}  // namespace
}  // namespace fixrunner
