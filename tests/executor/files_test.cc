#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "tests/executor/conformance.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;
using FilesTest = Conformance;

File Deleted(const std::string& path) { return {path, "", v1::FILE_KIND_DELETED}; }
File Link(const std::string& path, const std::string& to) {
  return {path, to, v1::FILE_KIND_SYMLINK};
}

constexpr char kListAll[] = "find . -mindepth 1 -printf '%P:%y\\n' | LC_ALL=C sort | tr '\\n' ' '";

TEST_P(FilesTest, ReadGivesBackWhatWasUploadedInPathOrder) {
  const std::vector<File> files = {{"a-b", ""},
                                   {"a.sh", "#!/bin/sh\n", v1::FILE_KIND_EXECUTABLE},
                                   {"a/b/c", std::string("\0\xff", 2)},
                                   {"a0", std::string(3'000'000, 'x')},
                                   {"odd \n\xff,:\\", "name"}};
  const std::string workspace = ForkWith({files[4], files[2], files[1]});
  Must(client_->Upload(workspace, {files[3], files[0], Link("link", "a0")}));

  EXPECT_EQ(Must(client_->Read(workspace, "")), files);
  EXPECT_THAT(Must(client_->Read(workspace, "a")), ElementsAre(files[2]));
  EXPECT_THAT(Must(client_->Read(workspace, "a/b/c")), ElementsAre(files[2]));
  EXPECT_THAT(Must(client_->Read(workspace, "a0/absent")), IsEmpty());
  EXPECT_EQ(Output(workspace, "readlink link"), "a0\n");
}

TEST_P(FilesTest, AChunkWithNoPathContinuesTheLast) {
  const std::string workspace = NewWorkspace({{"f", "a"}, {"", "b"}, Link("l", "x"), {"", "y"}});

  EXPECT_EQ(Output(workspace, "cat f; readlink l"), "abxy\n");
}

TEST_P(FilesTest, RefusesBadUploadsAndReads) {
  const std::string workspace = ForkWith();
  std::string deep = "file";
  for (int i = 0; i < 257; ++i) deep.insert(0, "d/");
  for (const File& file : {File{"../up"}, File{"/absolute"}, File{"a//b"}, File{"", "orphan"},
                           File{deep}, Link("link", ""), Link("link", std::string(5000, 'x')),
                           File{"kind", "", static_cast<v1::FileKind>(99)}}) {
    EXPECT_THAT(client_->Upload(workspace, {file}), FailsWith(StatusCode::kInvalidArgument, ""))
        << file;
  }
  EXPECT_THAT(client_->Read(workspace, "../home"), FailsWith(StatusCode::kInvalidArgument, "home"));
  EXPECT_EQ(Output(workspace, kListAll), "");
}

TEST_P(FilesTest, ReadRefusesMoreThanItsLimit) {
  const std::string workspace = ForkWith({{"d/a", "12345"}, {"d/b", "12345"}});

  EXPECT_OK(client_->Read(workspace, "d", v1::AREA_REPO, 10));
  EXPECT_THAT(client_->Read(workspace, "d", v1::AREA_REPO, 9),
              FailsWith(StatusCode::kOutOfRange, "9 bytes"));
}

TEST_P(FilesTest, UploadReplacesWhateverIsInTheWay) {
  const std::string workspace = ForkWith({{"folder/old"}, {"file"}, {"twice/old"}});
  Must(client_->Upload(workspace, {{"folder"}, {"file/new"}, {"twice"}, {"twice/new"}}));

  EXPECT_EQ(Output(workspace, kListAll), "file/new:f file:d folder:f twice/new:f twice:d ");
}

TEST_P(FilesTest, DeletionRemovesTheParentsThatItEmpties) {
  const std::string workspace = ForkWith({{"a/b/c"}, {"a/b/d"}, {"e/f/g"}, {"e/h"}, {"i"}});
  Must(client_->Upload(workspace, {Deleted("a/b/c"), Deleted("a/b/d"), Deleted("e/f"),
                                   Deleted("absent/x"), Deleted("i/x")}));

  EXPECT_EQ(Output(workspace, kListAll), "e/h:f e:d i:f ");
}

TEST_P(FilesTest, AReplacedFileIsDatedToALaterSecond) {
  const std::string workspace = ForkWith({{"f", "1"}});
  const int64_t before = std::stoll(Output(workspace, "stat -c %Y f"));
  Must(client_->Upload(workspace, {{"f", "2"}}));

  EXPECT_GT(std::stoll(Output(workspace, "stat -c %Y f")), before);
}

TEST_P(FilesTest, TheHostFollowsNoLinkThatARepositoryPlants) {
  const fs::path outside = installation_.Write("outside/file", "private");
  const std::string folder = outside.parent_path();
  const std::string workspace =
      ForkWith({Link("write", outside), Link("below", folder), Link("delete", folder)});

  for (const char* path : {"", "write", "below", "below/file"}) {
    EXPECT_THAT(Must(client_->Read(workspace, path)), IsEmpty()) << path;
  }
  Must(client_->Upload(workspace, {{"write", "x"}, {"below/file", "x"}, Deleted("delete/file")}));
  const fs::path kept = Must(client_->Release(workspace, /*keep=*/true));
  EXPECT_TRUE(fs::is_symlink(kept / "delete"));
  Must(client_->Prune());

  EXPECT_EQ(Must(ReadFile(outside)), "private");
}

TEST_P(FilesTest, TheHostFollowsNoLinkThatTakesThePlaceOfAnArea) {
  const fs::path outside = installation_.Write("outside/file", "private");
  const std::string workspace = ForkWith({{"old"}});
  Output(workspace, "cd ..; rm -r repo; ln -s " + outside.parent_path().native() + " repo");

  EXPECT_THAT(Must(client_->Read(workspace, "file")), IsEmpty());
  EXPECT_THAT(Must(client_->ListChanges(workspace)), ElementsAre("-old"));
  Must(client_->Upload(workspace, {{"file", "new"}}));
  EXPECT_EQ(Output(workspace, kListAll), "file:f ");
  EXPECT_EQ(Must(ReadFile(outside)), "private");
}

TEST_P(FilesTest, UploadWritesThroughNoHardLink) {
  const std::string workspace = ForkWith({{"a", "old"}});
  Output(workspace, "ln a b");
  Must(client_->Upload(workspace, {{"a", "new"}}));

  EXPECT_EQ(Output(workspace, "cat a b"), "newold");
}

TEST_P(FilesTest, LockedFoldersAndPipesStopNothing) {
  const std::string mess = "mkdir $d; mkfifo $d/pipe; printf x >$d/f; chmod 0 $d/f $d";
  const std::string workspace = ForkWith({}, "d=old; " + mess);
  Output(workspace, "d=new; " + mess + "; chmod 0 .. .");

  EXPECT_THAT(Must(client_->Read(workspace, "")),
              ElementsAre(File{"new/f", "x"}, File{"old/f", "x"}));
  EXPECT_THAT(Must(client_->ListChanges(workspace)), Contains("+new/f"));
  Must(client_->Upload(workspace, {{"new/pipe", "y"}, {"old/pipe", "z"}}));
  EXPECT_EQ(Output(workspace, "cat new/pipe old/pipe; d=last; " + mess), "yz");
  Must(client_->Release(workspace));
  EXPECT_TRUE(Eventually([&] { return Leftovers().empty(); }));
}

TEST_P(FilesTest, FoldersOfAnyDepthAreRemoved) {
  const std::string workspace = ForkWith();
  Run(Script(workspace, "mkdir -p $(seq 1000 | sed 's/.*/d/' | tr '\\n' /)"));

  EXPECT_THAT(client_->ListChanges(workspace), FailsWith(StatusCode::kOutOfRange, "256 deep"));
  Must(client_->Release(workspace));
  EXPECT_TRUE(Eventually([&] { return Leftovers().empty(); }));
}

TEST_P(FilesTest, ListsWhatCommandsChangedAndNotWhatWasUploaded) {
  const std::string workspace =
      ForkWith({{"same"}, {"edit"}, {"gone"}, {"dir/a"}, {"dir/b/c"}, {"swap"}, {"revived"}});
  Must(client_->Upload(workspace, {{"up/same"}, {"up/edit"}, {"up/gone"}, Deleted("revived")}));
  EXPECT_THAT(Must(client_->ListChanges(workspace)), IsEmpty());

  Output(workspace,
         "cat same up/same; echo x >edit; echo x >up/edit; rm -r gone up/gone dir swap; "
         "mkdir dir swap empty; touch dir/a swap/in revived $HOME/other; ln -s same link");

  EXPECT_THAT(Must(client_->ListChanges(workspace)),
              ElementsAre("~dir/a", "-dir/b/c", "~edit", "-gone", "+link", "+revived", "-swap",
                          "+swap/in", "~up/edit", "-up/gone"));
}

TEST_P(FilesTest, AFileThatWasWrittenAndRestoredIsListed) {
  const std::string workspace = ForkWith({{"old", "text"}});
  Must(client_->Upload(workspace, {{"new", "text"}}));
  Output(workspace, "for f in old new; do cp -p $f ~/saved; echo >$f; cp -p ~/saved $f; done");

  EXPECT_THAT(Must(client_->ListChanges(workspace)), ElementsAre("~new", "~old"));
}

TEST_P(FilesTest, AnUploadAfterACommandClearsOnlyItsOwnPaths) {
  const std::string workspace = ForkWith({{"a"}, {"b"}, {"c"}, {"dir/d"}});
  Output(workspace, "echo x >a; echo x >b; rm c; touch dir/e");
  Must(client_->Upload(workspace, {{"b"}, Deleted("c"), {"dir"}, {"f"}}));

  EXPECT_THAT(Must(client_->ListChanges(workspace)), ElementsAre("~a"));
}

TEST_P(FilesTest, ListsTwentyThousandChanges) {
  const std::string workspace = ForkWith();
  Output(workspace, "seq 20000 | xargs touch");

  EXPECT_EQ(Must(client_->ListChanges(workspace)).size(), 20000);
}

// The host's idea of the layers must be the kernel's, whoever wrote them.
TEST_P(FilesTest, RandomUploadsCommandsAndSnapshotsAgreeWithAModel) {
  std::mt19937 random(11);
  std::map<std::string, std::string> model;
  std::string workspace = NewWorkspace();
  for (int step = 0; step < 60; ++step) {
    std::string path(1, "ab"[random() % 2]);
    for (int depth = static_cast<int>(random() % 3); depth > 0; --depth)
      path += {'/', "ab"[random() % 2]};
    const unsigned action = random() % 4;
    std::erase_if(model, [&](const auto& file) {
      return (file.first + "/").starts_with(path + "/") ||
             (action >= 2 && path.starts_with(file.first + "/"));
    });
    if (action == 0) Must(client_->Upload(workspace, {Deleted(path)}));
    if (action == 1) Output(workspace, "rm -rf " + path);
    if (action >= 2) Must(client_->Upload(workspace, {{path, model[path] = absl::StrCat(step)}}));
    if (random() % 4 == 0) workspace = Fork(Must(client_->Snapshot(workspace)));

    std::vector<File> files;
    std::string listing;
    for (const auto& [name, data] : model) {
      files.push_back({name, data});
      absl::StrAppend(&listing, "./", name, ":", data, "\n");
    }
    ASSERT_EQ(Must(client_->Read(workspace, "")), files) << "step " << step;
    ASSERT_EQ(Output(workspace, "grep -r '' . | LC_ALL=C sort"), listing) << "step " << step;
  }
}

RUN_IN_MODES(FilesTest, AllModes());

}  // namespace
}  // namespace fixrunner::executor
