#include "orchestrator/sources/folder_source.h"

#include "orchestrator/patches/apply.h"
#include "orchestrator/sources/fixture_catalog.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using enum absl::StatusCode;
using ::testing::ElementsAre;

TEST(FolderSourceTest, ReadsEveryKindOfFileButNoSymlinkThatLeaves) {
  const Scratch folder;
  const Scratch scratch;
  const Tree tree = {
      {"a/big", File(std::string(200'000, 'x'))}, {"link", Symlink("a")}, {"run", Executable("")}};
  CheckOut(WithChange(tree, {{"out", Symlink(scratch.path())}}), folder);
  EXPECT_EQ(ReadFolder(folder.path(), {}, scratch.path()).value(), tree);
  EXPECT_THAT(ReadFolder(folder.path(), {.entries = 2}, scratch.path()),
              FailsWith(kOutOfRange, "more than 2 entries"));
  EXPECT_THAT(ReadFolder(folder.path(), {.unpacked_bytes = 9}, scratch.path()),
              FailsWith(kOutOfRange, "more than 9 bytes"));
}

class FixtureCatalogTest : public ::testing::Test {
 protected:
  void Add(const std::string& id) {
    root_.Write(id + "/fixture.json", R"({
      "name": "N", "description": "D", "language": "L", "expectedFailingArea": "a.js",
      "defaultCommands": {"test": ["npm", "test"], "build": []}, "fixSummary": "S"})");
    root_.Write(id + "/repo/a.js", "broken");
    root_.Write(id + "/fix.diff", "the fix");
  }

  Scratch root_;
  Scratch scratch_;
  FixtureCatalog catalog_{root_.path(), scratch_.path()};
};

TEST_F(FixtureCatalogTest, ListsTheFoldersThatHaveAManifestInOrder) {
  for (const char* id : {"c", "a", "b"}) Add(id);
  root_.Write("README.md", "");
  root_.Write("notes/x", "");
  const auto has_id = [](const char* id) { return ::testing::Property(&v1::Fixture::id, id); };
  EXPECT_THAT(catalog_.List().value(), ElementsAre(has_id("a"), has_id("b"), has_id("c")));
}

TEST_F(FixtureCatalogTest, KeepsTheFixOutOfTheTree) {
  Add("a");
  ASSERT_OK_AND_ASSIGN(const LoadedFixture loaded, catalog_.Load("a"));
  EXPECT_EQ(loaded.tree, TreeOf({{"a.js", "broken"}}));
  EXPECT_EQ(loaded.fix, "the fix");
  EXPECT_EQ(loaded.fix_summary, "S");
  const v1::Commands& commands = loaded.fixture.default_commands();
  EXPECT_THAT(commands.test().words(), ElementsAre("npm", "test"));
  EXPECT_TRUE(commands.has_build());
  EXPECT_FALSE(commands.has_install());
}

TEST_F(FixtureCatalogTest, AnIdIsNeverAPath) {
  Add("a");
  for (const std::string& id :
       {std::string("b"), std::string("a/../a"), (root_.path() / "a").string()}) {
    EXPECT_THAT(catalog_.Load(id), FailsWith(kNotFound, id + "\"; choose from a"));
  }
}

TEST_F(FixtureCatalogTest, NamesAMalformedManifest) {
  for (const char* text : {"{", "[]", R"({"name": 1})"}) {
    root_.Write("a/fixture.json", text);
    EXPECT_THAT(catalog_.List(), FailsWith(kFailedPrecondition, "a/fixture.json"));
  }
}

TEST_F(FixtureCatalogTest, EachShippedFixAppliesToTheFileThatItsManifestNames) {
  const FixtureCatalog shipped(SHIPPED_FIXTURES, scratch_.path());
  ASSERT_OK_AND_ASSIGN(const std::vector<v1::Fixture> fixtures, shipped.List());
  ASSERT_FALSE(fixtures.empty());
  for (const v1::Fixture& fixture : fixtures) {
    ASSERT_OK_AND_ASSIGN(const LoadedFixture loaded, shipped.Load(fixture.id()));
    ASSERT_OK_AND_ASSIGN(const AppliedPatch applied, ApplyDiff(loaded.tree, loaded.fix));
    ASSERT_FALSE(applied.change.empty());
    EXPECT_THAT(fixture.expected_failing_area(),
                ::testing::StartsWith(applied.change.begin()->first));
  }
}

}  // namespace
}  // namespace fixrunner::orchestrator
