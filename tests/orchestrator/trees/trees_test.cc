#include "tests/support/trees.h"

#include "orchestrator/trees/tree_builder.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;
using enum absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::Key;

Tree EveryKindOfFile() {
  return {{"a/empty", File("")},
          {"big", File(std::string(300'000, 'x'))},
          {"link", Symlink("run")},
          {"odd\n\xff", File(std::string("\0\1", 2))},
          {"run", Executable("#!/bin/sh\n")}};
}

TEST(TreeTest, TheChangeBetweenTwoTreesLeadsFromOneToTheOther) {
  const Tree before = TreeOf({{"same", "1"}, {"edited", "1"}, {"gone", "1"}, {"mode", "1"}});
  Tree after = TreeOf({{"same", "1"}, {"edited", "2"}, {"new", "1"}});
  after.emplace("mode", Executable("1"));
  const Change change = ChangeBetween(before, after);
  EXPECT_THAT(change, ElementsAre(Key("edited"), Key("gone"), Key("mode"), Key("new")));
  EXPECT_EQ(WithChange(before, change), after);
}

TEST(TreeTest, TheIdCoversPathKindAndContent) {
  const std::string id = TreeId(TreeOf({{"a", "b"}}));
  EXPECT_EQ(id, TreeId(TreeOf({{"a", "b"}})));
  EXPECT_NE(id, TreeId(TreeOf({{"a", "c"}})));
  EXPECT_NE(id, TreeId(TreeOf({{"c", "b"}})));
  EXPECT_NE(id, TreeId({{"a", Executable("b")}}));
}

class TreeBuilderTest : public ::testing::Test {
 protected:
  // Sends each content in two chunks.
  absl::StatusOr<Tree> Build(const std::vector<std::pair<std::string, File>>& files) {
    ASSIGN_OR_RETURN(TreeBuilder builder, TreeBuilder::Create(scratch_.path(), limits_));
    for (const auto& [path, file] : files) {
      v1::FileChunk chunk;
      chunk.set_path(path);
      chunk.set_kind(file.kind());
      chunk.set_data(std::string(file.content().substr(0, 1)));
      RETURN_IF_ERROR(builder.Add(chunk));
      chunk.clear_path();
      chunk.set_data(std::string(absl::ClippedSubstr(file.content(), 1)));
      RETURN_IF_ERROR(builder.Add(chunk));
    }
    return std::move(builder).Finish();
  }

  Scratch scratch_;
  SourceLimits limits_;
};

TEST_F(TreeBuilderTest, JoinsPiecesAndLeavesNoFileBehind) {
  const Tree tree = EveryKindOfFile();
  EXPECT_EQ(Build({tree.rbegin(), tree.rend()}).value(), tree);
  EXPECT_TRUE(fs::is_empty(scratch_.path()));
}

TEST_F(TreeBuilderTest, NamesTheSettingOfTheLimitThatIsPassed) {
  limits_ = {.entries = 2, .unpacked_bytes = 4, .from_settings = true};
  EXPECT_OK(Build({{"a", File("12")}, {"b", File("34")}}));
  EXPECT_THAT(Build({{"a", File("12")}, {"b", File("345")}}),
              FailsWith(kOutOfRange, "4 bytes; MAX_UNPACKED_BYTES"));
  EXPECT_THAT(Build({{"a", File("")}, {"b", File("")}, {"c", File("")}}),
              FailsWith(kOutOfRange, "2 entries; MAX_UPLOAD_ENTRIES"));
}

TEST_F(TreeBuilderTest, WhatIsLeftOutCountsAgainstNoLimit) {
  limits_ = {.entries = 1, .unpacked_bytes = 1};
  EXPECT_EQ(Build({{"a", File("1")}, {"b/.git/config", File("22")}}).value(), TreeOf({{"a", "1"}}));
}

TEST_F(TreeBuilderTest, RefusesFilesThatMakeNoTree) {
  EXPECT_THAT(Build({{"../a", File("")}}), FailsWith(kInvalidArgument, "../a"));
  EXPECT_THAT(Build({{"", File("data")}}), FailsWith(kInvalidArgument, "no path"));
  EXPECT_THAT(Build({{"a", File("")}, {"a", File("")}}), FailsWith(kInvalidArgument, "twice"));
  EXPECT_THAT(Build({{"a", File("", v1::FILE_KIND_DELETED)}}),
              FailsWith(kInvalidArgument, "neither"));
  EXPECT_THAT(Build({{"a", Symlink("")}}), FailsWith(kInvalidArgument, "target"));
  EXPECT_THAT(Build({{"a/b", File("")}, {"a.txt", File("")}, {"a", Symlink("/tmp")}}),
              FailsWith(kInvalidArgument, "both a symlink and a folder"));
}

TEST_F(TreeBuilderTest, FilesReplaceOthersAndMustFitAmongThem) {
  const auto over = [&](const std::string& path) -> absl::StatusOr<Tree> {
    ASSIGN_OR_RETURN(TreeBuilder builder, TreeBuilder::Create(scratch_.path(), limits_));
    RETURN_IF_ERROR(builder.Begin(path, v1::FILE_KIND_REGULAR));
    return std::move(builder).Finish(TreeOf({{"a", "1"}, {"b/c", "2"}}));
  };
  EXPECT_EQ(over("a").value(), TreeOf({{"a", ""}, {"b/c", "2"}}));
  EXPECT_THAT(over("a/x"), FailsWith(kInvalidArgument, "both a file and a folder"));
  EXPECT_THAT(over("b"), FailsWith(kInvalidArgument, "both a file and a folder"));
  limits_.entries = 2;
  EXPECT_THAT(over("d"), FailsWith(kOutOfRange, "2 entries"));
}

TEST(TreePathsTest, AFolderHoldsNoFileWhoseNameOnlyStartsTheSame) {
  const Tree tree = TreeOf({{"a.b", ""}, {"a/b", ""}, {"a/\xff/c", ""}, {"a0", ""}, {"ab/c", ""}});
  const auto under = [&](absl::string_view folder) {
    const auto files = FilesUnder(tree, folder);
    return Tree(files.begin(), files.end());
  };
  EXPECT_THAT(under("a"), ElementsAre(Key("a/b"), Key("a/\xff/c")));
  EXPECT_THAT(under("a/b"), ElementsAre());
  EXPECT_EQ(under(""), tree);
}

TEST(TreePathsTest, KnowsWhichSymlinksLeaveTheTree) {
  Tree tree = {{"absolute", Symlink("/etc")},    {"a/root", Symlink("..")},
               {"a/up", Symlink("../..")},       {"by-way-of-root", Symlink("a/root/..")},
               {"dangling", Symlink("nowhere")}, {"loop", Symlink("loop")}};
  const Tree whole = tree;
  std::erase_if(tree, [&](const auto& link) { return SymlinkLeavesTree(whole, link.first); });
  EXPECT_THAT(tree, ElementsAre(Key("a/root"), Key("dangling"), Key("loop")));
}

}  // namespace
}  // namespace fixrunner::orchestrator
