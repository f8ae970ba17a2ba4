#include "executor/proxy/shared_lookups.h"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

namespace fixrunner::executor {
namespace {

class SharedLookupsTest : public ::testing::Test {
 protected:
  std::atomic<int> asked_ = 0;
  bool is_down_ = false;
  const Resolver server_ = [this](const std::string& host) -> Resolver::result_type {
    ++asked_;
    if (is_down_) return absl::NotFoundError("no answer");
    return std::vector{"of " + host};
  };
};

TEST_F(SharedLookupsTest, ABurstAsksOnceForEachName) {
  const Resolver shared = WithSharedLookups(server_, absl::Hours(1));
  std::vector<std::thread> clients;
  for (int i = 0; i < 32; ++i) {
    clients.emplace_back([&, host = std::to_string(i % 2)] {
      EXPECT_THAT(shared(host).value(), ::testing::ElementsAre("of " + host));
    });
  }
  for (std::thread& client : clients) client.join();
  EXPECT_EQ(asked_, 2);
}

TEST_F(SharedLookupsTest, AFailureIsNotKept) {
  const Resolver shared = WithSharedLookups(server_, absl::Hours(1));
  is_down_ = true;
  EXPECT_FALSE(shared("a").ok());
  is_down_ = false;
  EXPECT_TRUE(shared("a").ok());
}

TEST_F(SharedLookupsTest, AnAnswerEnds) {
  const Resolver shared = WithSharedLookups(server_, absl::ZeroDuration());
  EXPECT_TRUE(shared("a").ok() && shared("a").ok());
  EXPECT_EQ(asked_, 2);
}

}  // namespace
}  // namespace fixrunner::executor
