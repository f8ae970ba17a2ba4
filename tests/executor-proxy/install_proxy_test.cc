#include "executor/proxy/install_proxy.h"

#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/spdlog.h>

#include <future>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tests/support/loopback.h"

namespace fixrunner::executor {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;
using Addresses = absl::StatusOr<std::vector<std::string>>;

// Every name leads to loopback, but for those that end in `.absent`.
Addresses ResolveToLoopback(const std::string& host) {
  if (host.ends_with(".absent")) return absl::NotFoundError("cannot resolve " + host);
  return std::vector<std::string>{"127.0.0.1"};
}

class InstallProxyTest : public ::testing::Test {
 protected:
  void Start() { ASSERT_OK_AND_ASSIGN(proxy_, InstallProxy::Start(options_, folder_.path())); }

  Peer Ask(const std::string& request) {
    if (proxy_ == nullptr) Start();
    Peer client = Peer::To(folder_.path() / std::string(kProxyAddress));
    client.Send(request);
    return client;
  }
  Peer AskForTunnel(const std::string& host) {
    return Ask("CONNECT " + host + " HTTP/1.1\r\n\r\n");
  }

  TempFolder folder_ = *TempFolder::Create("/tmp");
  LoopbackServer server_;
  const std::string mirror_ = server_.As("mirror.test");
  ProxyOptions options_{
      .rule = {.registries = {{"mirror.test", server_.port()}}, .resolver = ResolveToLoopback}};
  std::unique_ptr<InstallProxy> proxy_;
};

TEST_F(InstallProxyTest, TunnelsToARegistryOnAPrivateAddress) {
  const Peer client = AskForTunnel(mirror_);
  const Peer server = server_.Accept();
  EXPECT_THAT(client.ReadHead(), StartsWith("HTTP/1.1 200"));

  client.Send("ping\n");
  EXPECT_EQ(server.ReadThrough("\n"), "ping\n");
  server.Send("pong\n");
  EXPECT_EQ(client.ReadThrough("\n"), "pong\n");
  EXPECT_THAT(proxy_->RefusedHosts(), IsEmpty());
}

TEST_F(InstallProxyTest, ATasksListOnlyNarrowsTheRuleAndSparesAnAgentsOwnHosts) {
  options_.rule.allowed_hosts = {"a.test", "b.test", "x.c.test", "c.test", "10.1.2.3", "10.2.0.1"};
  options_.only_hosts = {"A.test", "*.c.test", "unruled.test", "10.1.0.0/16"};
  options_.granted = AddressRule{.allowed_hosts = {"model.test"}, .resolver = ResolveToLoopback};
  for (const char* host : {"a.test", "x.c.test", "10.1.2.3", "model.test"}) {
    const Peer client = AskForTunnel(server_.As(host));
    const Peer server = server_.Accept();
    EXPECT_THAT(client.ReadHead(), StartsWith("HTTP/1.1 200")) << host;
  }
  for (const char* host : {"b.test", "c.test", "10.2.0.1", "unruled.test"}) {
    EXPECT_THAT(AskForTunnel(server_.As(host)).ReadHead(), StartsWith("HTTP/1.1 403")) << host;
  }
}

TEST_F(InstallProxyTest, KeepsBytesSentWithTheRequestAndAnswersAfterTheClientHasFinished) {
  const Peer client = Ask("CONNECT " + mirror_ + " HTTP/1.1\r\n\r\nearly");
  client.StopSending();
  Peer server = server_.Accept();
  EXPECT_EQ(server.ReadToEnd(), "early");

  std::string large;
  for (int i = 0; i < 500'000; ++i) absl::StrAppend(&large, i, " ");
  const std::jthread sender([&] {
    server.Send(large);
    server.Close();
  });
  client.ReadHead();
  EXPECT_TRUE(client.ReadToEnd() == large);
}

TEST_F(InstallProxyTest, RefusesAndNamesAPrivateHostThatIsNoRegistry) {
  const std::string other = server_.As("other.test");

  EXPECT_THAT(AskForTunnel(other).ReadToEnd(), AllOf(StartsWith("HTTP/1.1 403"), HasSubstr(other)));
  EXPECT_THAT(Ask("GET http://" + other + "/ HTTP/1.1\r\n\r\n").ReadToEnd(),
              StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(proxy_->RefusedHosts(), ElementsAre(other));
  EXPECT_FALSE(server_.WasContacted());
}

TEST_F(InstallProxyTest, RefusesAnotherPortOfARegistry) {
  const LoopbackServer other;
  EXPECT_THAT(AskForTunnel(other.As("mirror.test")).ReadHead(), StartsWith("HTTP/1.1 403"));
  EXPECT_FALSE(other.WasContacted());
}

TEST_F(InstallProxyTest, AllowedHostsShutOutEvenARegistry) {
  options_.rule.allowed_hosts = {"*.allowed.test"};

  EXPECT_THAT(AskForTunnel(mirror_).ReadToEnd(), HasSubstr("INSTALL_ALLOWED_HOSTS"));
  EXPECT_THAT(AskForTunnel(server_.As("a.allowed.test")).ReadHead(), StartsWith("HTTP/1.1 200"));
}

TEST_F(InstallProxyTest, ListsAtMostTwentyRefusedHosts) {
  for (int i = 0; i < 25; ++i) AskForTunnel(server_.As(absl::StrCat("host", i))).ReadHead();
  EXPECT_THAT(proxy_->RefusedHosts(), SizeIs(20));
}

TEST_F(InstallProxyTest, ResolvesOnceAndTriesEachAddress) {
  auto calls = std::make_shared<std::atomic<int>>(0);
  options_.rule.resolver = [calls](const std::string&) -> Addresses {
    ++*calls;
    return std::vector<std::string>{"not an address", "127.0.0.1"};
  };
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(AskForTunnel(mirror_).ReadHead(), StartsWith("HTTP/1.1 200"));
  }
  EXPECT_EQ(*calls, 1);
}

TEST_F(InstallProxyTest, AHostThatDoesNotResolveIsNotRefused) {
  EXPECT_THAT(AskForTunnel("a.absent:443").ReadToEnd(),
              AllOf(StartsWith("HTTP/1.1 502"), HasSubstr("cannot resolve a.absent")));
  EXPECT_THAT(proxy_->RefusedHosts(), IsEmpty());
}

TEST_F(InstallProxyTest, LogsOnceWhyAHostWasNotReached) {
  const auto log = std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(10);
  spdlog::default_logger()->sinks().push_back(log);
  for (const char* host : {"a.absent:443", "a.absent:443", "b.absent:443"}) {
    AskForTunnel(host).ReadToEnd();
  }
  spdlog::default_logger()->sinks().pop_back();

  EXPECT_THAT(log->last_formatted(), ElementsAre(HasSubstr("cannot resolve a.absent"),
                                                 HasSubstr("cannot resolve b.absent")));
}

TEST_F(InstallProxyTest, ForwardsOnePlainRequestAndNothingAfterIt) {
  const Peer client =
      Ask("POST http://" + mirror_ +
          "/a/../%2Fa?b HTTP/1.1\r\nHost: elsewhere\r\nProxy-Connection: keep-alive\r\n"
          "Accept: */*\r\ncontent-length: 4\r\n\r\nbody"
          "GET http://other.test/ HTTP/1.1\r\n\r\n");
  const Peer server = server_.Accept();
  server.Send("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nConnection: keep-alive\r\n\r\nyes");
  server.StopSending();

  EXPECT_EQ(client.ReadToEnd(), "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nyes");
  client.StopSending();
  EXPECT_EQ(server.ReadToEnd(),
            "POST /a/../%2Fa?b HTTP/1.1\r\nHost: " + mirror_ +
                "\r\nAccept: */*\r\nContent-Length: 4\r\nConnection: close\r\n\r\nbody");
}

TEST_F(InstallProxyTest, RejectsMalformedRequests) {
  const std::string get = "GET http://" + mirror_ + "/ HTTP/1.1\r\n";
  for (const std::string& head : std::vector<std::string>{
           "\r\n", "nonsense\r\n", "GET / HTTP/1.1\r\n", "CONNECT mirror.test HTTP/1.1\r\n",
           "CONNECT *.test:443 HTTP/1.1\r\n", "GET https://" + mirror_ + "/ HTTP/1.1\r\n",
           get + "A: b\nC: d\r\n", get + "Content-Length: -1\r\n", get + "Content-Length : 1\r\n",
           get + "Transfer-Encoding: chunked\r\n", get + "A: " + std::string(40'000, 'b')}) {
    EXPECT_THAT(Ask(head + "\r\n").ReadHead(), StartsWith("HTTP/1.1 400")) << head.substr(0, 80);
  }
  EXPECT_FALSE(server_.WasContacted());
}

TEST_F(InstallProxyTest, ClientsPastTheLimitWaitTheirTurn) {
  std::vector<Peer> idle;
  for (int i = 0; i < 128; ++i) idle.push_back(Ask("C"));
  const Peer late = AskForTunnel(mirror_);
  EXPECT_FALSE(late.HasInput(100));

  idle.pop_back();
  EXPECT_THAT(late.ReadHead(), StartsWith("HTTP/1.1 200"));
}

TEST_F(InstallProxyTest, StoppingEndsOpenTunnels) {
  const Peer client = AskForTunnel(mirror_);
  const Peer server = server_.Accept();
  client.ReadHead();

  proxy_.reset();
  EXPECT_EQ(client.ReadToEnd(), "");
  EXPECT_EQ(server.ReadToEnd(), "");
}

TEST_F(InstallProxyTest, StoppingDoesNotWaitForTheResolverNorConnectAfterIt) {
  std::promise<void> asked, may_answer;
  options_.rule.resolver = [&asked, go = may_answer.get_future().share()](const std::string& host) {
    asked.set_value();
    go.wait();
    return ResolveToLoopback(host);
  };
  const Peer client = AskForTunnel(mirror_);
  asked.get_future().wait();

  proxy_.reset();
  may_answer.set_value();
  EXPECT_EQ(client.ReadToEnd(), "");
  EXPECT_FALSE(server_.WasContacted());
}

TEST_F(InstallProxyTest, ALoopbackMirrorHasASocketOfItsOwn) {
  options_.rule.registries = {{"localhost", server_.port()}};
  Start();
  const Peer client = Peer::To(folder_.path() / server_.As("127.0.0.1"));
  client.Send("hello\n");
  EXPECT_EQ(server_.Accept().ReadThrough("\n"), "hello\n");
}

TEST_F(InstallProxyTest, TheRuleHoldsAtALoopbackMirrorsSocket) {
  options_.rule.registries = {{"localhost", server_.port()}};
  options_.rule.allowed_hosts = {"mirror.test"};
  Start();
  EXPECT_THAT(Peer::To(folder_.path() / server_.As("127.0.0.1")).ReadHead(),
              StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(proxy_->RefusedHosts(), ElementsAre(server_.As("localhost")));
}

TEST_F(InstallProxyTest, ListensInAFolderWithALongPath) {
  const std::filesystem::path folder = folder_.path() / std::string(200, 'x');
  std::filesystem::create_directory(folder);
  EXPECT_OK(InstallProxy::Start(options_, folder));
  EXPECT_TRUE(is_socket(folder / std::string(kProxyAddress)));
}

class UpstreamTest : public InstallProxyTest {
 protected:
  UpstreamTest() {
    options_.upstream.http = options_.upstream.https =
        "http://me:p%40ss@" + upstream_.As("up.test");
  }
  LoopbackServer upstream_;
};

TEST_F(UpstreamTest, TunnelsThroughItWithItsCredentials) {
  const Peer client = AskForTunnel(mirror_);
  const Peer upstream = upstream_.Accept();
  EXPECT_THAT(upstream.ReadHead(), AllOf(StartsWith("CONNECT " + mirror_ + " HTTP/1.1\r\n"),
                                         HasSubstr("Proxy-Authorization: Basic bWU6cEBzcw==\r\n")));
  upstream.Send("HTTP/1.0 200 OK\r\n\r\nhello\n");

  EXPECT_THAT(client.ReadHead(), StartsWith("HTTP/1.1 200"));
  EXPECT_EQ(client.ReadThrough("\n"), "hello\n");
}

TEST_F(UpstreamTest, GivesItTheWholeUrlOfAPlainRequest) {
  const Peer client = Ask("GET http://" + mirror_ + "/a HTTP/1.1\r\n\r\n");
  EXPECT_THAT(upstream_.Accept().ReadHead(), StartsWith("GET http://" + mirror_ + "/a HTTP/1.1"));
}

TEST_F(UpstreamTest, LeavesItANameThatOnlyItCanResolveAndReportsItsRefusal) {
  const Peer client = AskForTunnel("a.absent:443");
  const Peer upstream = upstream_.Accept();
  upstream.Send("HTTP/1.1 407 No\r\n\r\n");
  EXPECT_THAT(client.ReadToEnd(), HasSubstr("the machine's proxy answered 407 for a.absent:443"));
}

TEST_F(UpstreamTest, TheRuleComesFirst) {
  EXPECT_THAT(AskForTunnel(server_.As("other.test")).ReadHead(), StartsWith("HTTP/1.1 403"));
  EXPECT_FALSE(upstream_.WasContacted());
}

TEST_F(UpstreamTest, GoesAroundItForADomainInNoProxy) {
  options_.upstream.bypass = {".test"};
  EXPECT_THAT(AskForTunnel(mirror_).ReadHead(), StartsWith("HTTP/1.1 200"));
  EXPECT_FALSE(upstream_.WasContacted());
}

TEST_F(UpstreamTest, NoProxyMatchesWholeLabels) {
  options_.upstream.bypass = {"ror.test"};
  const Peer client = AskForTunnel(mirror_);
  EXPECT_THAT(upstream_.Accept().ReadHead(), StartsWith("CONNECT"));
}

}  // namespace
}  // namespace fixrunner::executor
