#include <future>
#include <random>

#include "tests/executor/conformance.h"

namespace fixrunner::executor {
namespace {

using StressTest = Conformance;

TEST_P(StressTest, AThousandCommandsCancelledAtRandomLeaveNothing) {
  constexpr int kClients = 8;
  const std::string snapshot = Must(client_->Snapshot(NewWorkspace({{"file", "text"}})));
  const std::string script = "echo more >>file; setsid " + Sleep() + " & " + Sleep();
  const auto cancel_many = [&](int seed) {
    std::mt19937 random(seed);
    for (int i = 0; i < 1000 / kClients; ++i) {
      const std::string fork = Fork(snapshot);
      const std::chrono::microseconds moment(random() % 40'000);
      EXPECT_FALSE(client_->Execute(Script(fork, script), {.timeout = moment}).ok());
      Must(client_->Release(fork));
    }
  };
  std::vector<std::future<void>> clients;
  for (int seed = 0; seed < kClients; ++seed) {
    clients.push_back(std::async(std::launch::async, cancel_many, seed));
  }
  for (std::future<void>& client : clients) client.get();

  EXPECT_THAT(Sleepers(), IsEmpty());
  EXPECT_TRUE(Eventually([&] { return Leftovers().empty(); }))
      << testing::PrintToString(Leftovers());
}

TEST_P(StressTest, AGigabyteOfOutputArrivesWholeAndLeavesMemoryFlat) {
  constexpr int64_t kGigabyte = int64_t{1} << 30;
  const std::string workspace = ForkWith();
  Output(workspace, "head -c 10000000 /dev/zero");
  const int64_t before_kb = daemon_->PeakMemoryKb();

  const Ran ran =
      Run(Script(workspace, "dd if=/dev/zero bs=1M count=1024 status=none; printf summary"));

  EXPECT_EQ(ran.bytes, kGigabyte + 7);
  EXPECT_TRUE(ran.out.ends_with("summary"));
  EXPECT_LT(daemon_->PeakMemoryKb() - before_kb, 16 * 1024);
}

// These are slow, and how a fork is made or who makes it changes little for them.
RUN_IN_MODES(StressTest,
             (std::vector{ModesOf("plain").back(), ModesOf("sandbox_overlay").front()}));

}  // namespace
}  // namespace fixrunner::executor
