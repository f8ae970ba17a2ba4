#include "executor/interpreter/fetcher.h"

#include <cstdlib>
#include <future>

#include "absl/time/clock.h"
#include "tests/executor-interpreter/fake_network.h"
#include "tests/support/loopback.h"

namespace fixrunner::executor {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using enum absl::StatusCode;

HttpResponse RedirectTo(const std::string& location, int status = 302) {
  return {.status = status, .headers = {{"location", location}}};
}

class FetcherTest : public testing::Test {
 protected:
  absl::StatusOr<Fetcher::Fetched> Fetch(const std::vector<std::string>& allowed,
                                         HttpRequest request) {
    ASSIGN_OR_RETURN(const Fetcher fetcher, Fetcher::Create(allowed, network_.AsNetwork()));
    return fetcher.Fetch(std::move(request), absl::Now() + absl::Minutes(1));
  }

  FakeNetwork network_;
};

TEST_F(FetcherTest, AnEntryGrantsItsSchemeHostAndPortOnly) {
  const struct {
    const char* entry;
    const char* url;
    bool is_allowed;
  } cases[] = {
      {"https://a.test", "https://A.test:443/x?y", true},
      {"HTTPS://A.test/", "https://a.test", true},
      {"https://a.test", "http://a.test", false},
      {"https://a.test", "https://a.test:8443", false},
      {"https://a.test", "https://b.a.test", false},
      {"https://a.test", "https://b.test#@a.test", false},
      {"https://a.test:*", "https://a.test:8443", true},
      {"http://a.test:81", "http://a.test:81", true},
      {"https://*.a.test", "https://c.b.a.test", true},
      {"https://*.a.test", "https://a.test", false},
      {"https://*.a.test", "https://ba.test", false},
      {"https://*", "https://a.test", false},
      {"*://*:*", "https://a.test", false},
      {"*", "https://a.test", false},
  };
  for (const auto& [entry, url, is_allowed] : cases) {
    network_ = {};
    const absl::Status status = Fetch({entry}, {.url = url}).status();
    EXPECT_EQ(status.code(), is_allowed ? kOk : kPermissionDenied) << entry << " " << url;
    // A lookup alone would carry data out.
    EXPECT_EQ(network_.looked_up.size(), is_allowed ? 1 : 0) << entry << " " << url;
  }
}

TEST_F(FetcherTest, AMalformedEntryIsRefusedByName) {
  for (const char* entry : {"a.test", "ftp://a.test", "https://a.test/path", "https://a.*.test",
                            "https://a.test:99999", "https://a.test:0", "https://u@a.test"}) {
    EXPECT_THAT(Fetcher::Create({entry}, {}), FailsWith(kInvalidArgument, entry));
  }
}

TEST_F(FetcherTest, PrivateAddressesAndInternalNamesAreDeniedEvenIfListed) {
  network_.addresses = {
      {"a.test", {kPublicAddress, "127.0.0.1"}}, {"127.0.0.1", {"127.0.0.1"}}, {"::1", {"::1"}}};
  for (const char* url : {"http://a.test", "http://127.0.0.1", "http://[::1]", "http://localhost",
                          "http://db", "http://db.internal", "http://printer.local"}) {
    EXPECT_THAT(Fetch({url}, {.url = url}), FailsWith(kPermissionDenied, "private")) << url;
  }
  EXPECT_THAT(network_.sent, IsEmpty());
}

TEST_F(FetcherTest, EachRedirectIsChecked) {
  network_.addresses["inner.test"] = {"127.0.0.1"};
  for (const char* location : {"https://other.test/", "//other.test", "https://inner.test/"}) {
    network_.responses = {RedirectTo(location)};
    network_.sent.clear();
    EXPECT_THAT(Fetch({"https://a.test", "https://inner.test"}, {.url = "https://a.test"}),
                FailsWith(kPermissionDenied, "denied"));
    EXPECT_EQ(network_.sent.size(), 1);
  }
}

TEST_F(FetcherTest, ARedirectKeepsCredentialsWithinItsOrigin) {
  network_.responses = {RedirectTo("../next", 307), RedirectTo("https://b.test/end", 303)};
  ASSERT_OK_AND_ASSIGN(const auto fetched,
                       Fetch({"https://a.test", "https://b.test"},
                             {.method = "POST",
                              .url = "https://a.test/x/y",
                              .headers = {{"Authorization", "secret"}, {"Host", "c.test"}},
                              .body = "data"}));
  EXPECT_EQ(fetched.url, "https://b.test/end");
  ASSERT_EQ(network_.sent.size(), 3);
  EXPECT_EQ(network_.sent[1].url, "https://a.test/next");
  EXPECT_EQ(network_.sent[1].headers, (HttpHeaders{{"authorization", "secret"}}));
  EXPECT_EQ(network_.sent[1].body, "data");
  EXPECT_EQ(network_.sent[2].method, "GET");
  EXPECT_THAT(network_.sent[2].headers, IsEmpty());
}

TEST_F(FetcherTest, RedirectsComeToAnEnd) {
  network_.responses.assign(100, RedirectTo("/again"));
  EXPECT_THAT(Fetch({"https://a.test"}, {.url = "https://a.test"}),
              FailsWith(kAborted, "5 redirects"));
}

TEST_F(FetcherTest, WhatCouldBendTheRequestIsRefused) {
  for (const HttpRequest& request :
       std::vector<HttpRequest>{{.url = "file:///x"},
                                {.url = "https://b.test@a.test"},
                                {.url = "https://a.test/\r\nX: y"},
                                {.method = "CONNECT", .url = "https://a.test"},
                                {.url = "https://a.test", .headers = {{"Host: b", "c"}}}}) {
    EXPECT_EQ(Fetch({"https://a.test"}, request).status().code(), kInvalidArgument) << request.url;
  }
  EXPECT_THAT(network_.sent, IsEmpty());
}

TEST_F(FetcherTest, TheCheckedAddressIsTheOneContacted) {
  setenv("no_proxy", "*", 1);
  const LoopbackServer server;
  const std::string url = "http://" + server.As("a.test");
  ASSERT_OK(Fetch({url}, {.url = url}));
  HttpRequest request = network_.sent.at(0);
  ASSERT_EQ(request.resolved, server.As("a.test") + ":" + kPublicAddress);

  request.resolved = server.As("a.test") + ":127.0.0.1";
  auto response = std::async(std::launch::async, [&] { return SendHttp(request); });
  const Peer peer = server.Accept();
  EXPECT_THAT(peer.ReadHead(), HasSubstr("Host: " + server.As("a.test")));
  peer.Send("HTTP/1.1 204 No Content\r\n\r\n");
  EXPECT_EQ(response.get().value().status, 204);
}

TEST_F(FetcherTest, ASilentServerIsLeftAtTheDeadline) {
  const LoopbackServer server;
  EXPECT_THAT(
      SendHttp({.url = "http://" + server.As("127.0.0.1"), .timeout = absl::Milliseconds(50)})
          .status()
          .ToString(),
      HasSubstr("timed out"));
}

}  // namespace
}  // namespace fixrunner::executor
