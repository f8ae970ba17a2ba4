#include "orchestrator/ecosystems/glob.h"

#include <gtest/gtest.h>

namespace fixrunner::orchestrator {
namespace {

bool Matches(absl::string_view glob, absl::string_view path) {
  GlobSet globs;
  globs.Add(glob);
  return globs.Matches(path);
}

TEST(GlobTest, ANameMatchesAtAnyDepthAndAPathFromTheRoot) {
  EXPECT_TRUE(Matches("*.pth", "a/b/c.pth"));
  EXPECT_TRUE(Matches("test/", "pkg/test/data/a"));
  EXPECT_FALSE(Matches("test", "src/latest/test.js"));
  EXPECT_TRUE(Matches("./src/a", "src/a/b"));
  EXPECT_FALSE(Matches("src/a", "pkg/src/a"));
  EXPECT_FALSE(Matches("/*.js", "src/a.js"));
}

TEST(GlobTest, StarsAndBraces) {
  EXPECT_TRUE(Matches("src/**/*.{js,ts}", "src/a.ts"));
  EXPECT_TRUE(Matches("src/**/b/*.js", "src/b/x/b/.a.js"));
  EXPECT_TRUE(Matches("src/**", "src/a/b"));
  EXPECT_TRUE(Matches("**", "a"));
  EXPECT_FALSE(Matches("src/*.js", "src/a/b.js"));
}

TEST(GlobTest, TheGlobOfAPathMatchesItAlone) {
  EXPECT_TRUE(Matches(GlobOfPath("app/[id]/{a,b}*.js"), "app/[id]/{a,b}*.js"));
  EXPECT_FALSE(Matches(GlobOfPath("app/[id]/{a,b}*.js"), "app/i/a.js"));
  EXPECT_FALSE(Matches(GlobOfPath("a.js"), "src/a.js"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
