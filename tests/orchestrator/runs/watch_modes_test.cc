#include "orchestrator/runs/watch_modes.h"

#include "absl/strings/str_cat.h"
#include "orchestrator/workspaces/workspace.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

bool Watches(const std::string& scripts, const std::string& vitest = "^1.6.0",
             const v1::Argv& test = ArgvOf({"npm", "test"})) {
  const std::string manifest = absl::StrCat(
      R"({"scripts": {)", scripts, R"(}, "devDependencies": {"vitest": ")", vitest, "\"}}");
  return WatchesUnlessInCi(TreeOf({{"package.json", manifest}, {"a/package.json", "[1"}}), test);
}

TEST(WatchModesTest, FindsARunnerThatWouldWaitHoweverTheScriptsLeadToIt) {
  EXPECT_TRUE(Watches(R"("test": "vitest")"));
  EXPECT_TRUE(Watches(R"("test": "vitest --coverage && vitest run b")", "catalog:"));
  EXPECT_TRUE(Watches(R"("test": "run-s test:*", "test:unit": "cross-env A=1 vitest")"));
  EXPECT_TRUE(Watches(R"("test": "react-scripts test --env=jsdom")", "^4.0.0"));
  EXPECT_TRUE(Watches("", "^3.0.0", ArgvOf({"npx", "vitest"})));
}

TEST(WatchModesTest, LeavesAloneOneThatRunsOnce) {
  EXPECT_FALSE(Watches(R"("test": "vitest run", "dev": "vitest", "test:watch": "vitest")"));
  EXPECT_FALSE(Watches(R"("test": "vitest")", "^3.2.4"));
  EXPECT_FALSE(Watches(R"("test": "vitest")", "^1.0.0", ArgvOf({"npm", "test", "--", "--run"})));
  EXPECT_FALSE(Watches(R"("test": "react-scripts test --watchAll=false")"));
  EXPECT_FALSE(Watches(R"("test": "eslint vitest.config.js && jest")"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
