#include "executor/proxy/relay/relay.h"

#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "tests/support/loopback.h"

namespace fixrunner::executor {
namespace {

class RelayTest : public ::testing::Test {
 protected:
  void SetUp() override {
    sockaddr_un address{.sun_family = AF_UNIX};
    (folder_.path() / ("127.0.0.1:" + std::to_string(port_)))
        .native()
        .copy(address.sun_path, sizeof address.sun_path - 1);
    ASSERT_EQ(bind(outside_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    ASSERT_EQ(listen(outside_.get(), 8), 0);
    const std::optional<Relay> relay = Relay::Listen(folder_.path());
    ASSERT_TRUE(relay.has_value());
    child_ = fork();
    if (child_ == 0) relay->Run();
  }

  void TearDown() override {
    if (child_ <= 0) return;
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

  Peer Accept() const { return Peer(accept(outside_.get(), nullptr, nullptr)); }

  TempFolder folder_ = *TempFolder::Create("/tmp");
  UniqueFd outside_{socket(AF_UNIX, SOCK_STREAM, 0)};
  int port_ = LoopbackServer().port();
  pid_t child_ = -1;
};

TEST_F(RelayTest, CarriesBothDirectionsToTheirEnds) {
  const Peer client = Peer::To(port_);
  Peer proxy = Accept();
  client.Send("question");
  client.StopSending();
  EXPECT_EQ(proxy.ReadToEnd(), "question");

  proxy.Send("answer");
  proxy.Close();
  EXPECT_EQ(client.ReadToEnd(), "answer");
}

TEST_F(RelayTest, AClientThatDoesNotReadHoldsUpNoOther) {
  const Peer slow = Peer::To(port_);
  Peer slow_proxy = Accept();
  const std::string large(size_t{32} << 20, 'x');
  const std::jthread sender([&] {
    slow_proxy.Send(large);
    slow_proxy.Close();
  });
  ASSERT_TRUE(slow.HasInput(20'000));

  const Peer quick = Peer::To(port_);
  Accept().Send("answer");
  EXPECT_EQ(quick.ReadToEnd(), "answer");
  EXPECT_EQ(slow.ReadToEnd().size(), large.size());
}

TEST(RelayListenTest, FailsOnAFolderWithNoSockets) {
  const TempFolder folder = *TempFolder::Create("/tmp");
  EXPECT_FALSE(Relay::Listen(folder.path()).has_value());
  EXPECT_EQ(errno, ENOENT);
}

}  // namespace
}  // namespace fixrunner::executor
