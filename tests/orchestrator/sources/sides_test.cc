#include "absl/strings/str_cat.h"
#include "api/sides/folder_base.h"
#include "common/folder_listing.h"
#include "orchestrator/sources/folder_source.h"
#include "orchestrator/sources/git_source.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;
using enum absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string Labelled(absl::string_view name, const std::string& id) {
  return absl::StrCat(name, " (", id.substr(0, 7), ")");
}

class SidesTest : public ::testing::Test {
 protected:
  std::string Commit(const std::string& content) {
    repository_.Write("f", content);
    return repository_.Commit(content);
  }

  absl::StatusOr<FolderBase> Find(const fs::path& folder, const std::string& wanted = "") {
    return FindFolderBase(folder, ListSourceFiles(folder).value().paths, wanted);
  }
  // Both names.
  std::string Names(const fs::path& folder, const std::string& wanted = "") {
    const v1::Sides names = Find(folder, wanted).value().given.names();
    return absl::StrCat(names.base(), " -> ", names.head());
  }
  Tree Base(const fs::path& folder) {
    return WithChange(ReadFolder(folder, {}, scratch_.path()).value(),
                      ChangeOf(Find(folder).value().given.files()));
  }

  absl::StatusOr<FetchedSides> Fetch(const std::string& url, const std::string& ref,
                                     const std::string& base = "") {
    v1::GitSource source;
    source.set_url(url);
    source.set_ref(ref);
    return FetchSides(source, base, {.scratch = scratch_.path()});
  }

  void Clone(std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"clone", "-q", url_, "."});
    clone_.Git(flags);
  }

  Scratch repository_;
  Scratch clone_;
  Scratch scratch_;
  const fs::path root_ = repository_.path();
  const std::string url_ = "file://" + root_.string();
};

TEST_F(SidesTest, TakesTheMergeBaseOffTheDefaultBranchAndTheLastStateOnIt) {
  const std::string first = Commit("1");
  EXPECT_THAT(Find(root_), FailsWith(kInvalidArgument, "first commit"));
  const std::string second = Commit("2");
  EXPECT_EQ(Names(root_), Labelled("main^", first) + " -> " + Labelled("main", second));
  repository_.Write("untracked", "");
  EXPECT_EQ(Names(root_),
            Labelled("main", second) + " -> uncommitted work on " + Labelled("main", second));

  repository_.Git({"checkout", "-q", "-b", "fix-x"});
  Commit("3");
  const std::string tip = Commit("4");
  EXPECT_EQ(Names(root_), Labelled("main", second) + " -> " + Labelled("fix-x", tip));
  EXPECT_EQ(Names(root_, "HEAD~3"), Labelled("HEAD~3", first) + " -> " + Labelled("fix-x", tip));
  EXPECT_THAT(Find(root_, "nope"), FailsWith(kInvalidArgument, "\"nope\" is no branch"));

  repository_.Git({"checkout", "-q", "main"});
  const std::string later = Commit("5");
  repository_.Git({"worktree", "add", "-q", clone_.path() / "tree", "fix-x"});
  EXPECT_EQ(Names(clone_.path() / "tree"),
            Labelled("merge base with main", second) + " -> " + Labelled("fix-x", tip));
  repository_.Git({"checkout", "-q", "--detach"});
  EXPECT_EQ(Names(root_), second.substr(0, 7) + " -> " + later.substr(0, 7));
  repository_.Git({"merge", "-q", "-s", "ours", "-m", "As CI checks it out", "fix-x"});
  EXPECT_THAT(Names(root_), ::testing::StartsWith(Labelled("main", later)));
}

TEST_F(SidesTest, TakesWhicheverCopyOfTheDefaultBranchTheWorkBeganFrom) {
  Commit("1");
  const std::string pushed = Commit("2");
  repository_.Git({"branch", "-m", "develop"});
  Clone({});
  clone_.Write("f", "ahead");
  const std::string ahead = clone_.Commit();
  clone_.Git({"checkout", "-q", "-b", "topic"});
  EXPECT_THAT(Find(clone_.path()).value().given.files(), IsEmpty());
  EXPECT_THAT(Names(clone_.path()), HasSubstr(Labelled("develop", ahead)));
  clone_.Git({"branch", "-f", "develop", "origin/develop^"});
  EXPECT_THAT(Names(clone_.path()), HasSubstr(Labelled("origin/develop", pushed)));
  clone_.Git({"branch", "-D", "develop"});
  EXPECT_THAT(Names(clone_.path(), "develop"), HasSubstr(Labelled("origin/develop", pushed)));
}

TEST_F(SidesTest, DoesNotTakeTheLastCommitForABranchWhoseDefaultBranchIsMissing) {
  Commit("1");
  repository_.Git({"checkout", "-q", "-b", "topic"});
  Commit("2");
  Commit("3");
  repository_.Git({"checkout", "-q", "main"});
  Clone({"--single-branch", "--branch", "topic"});
  EXPECT_THAT(Find(clone_.path()), FailsWith(kInvalidArgument, "no default branch"));
}

TEST_F(SidesTest, KeepsLocalKeysOutOfTheChange) {
  repository_.Write(".env", "KEY=changeme\n");
  Commit("1");
  Commit("2");
  repository_.Write(".env", "KEY=real\n");
  repository_.Write("web/.env.production", "KEY=real\n");
  const FolderBase base = Find(root_).value();
  ASSERT_EQ(base.given.files_size(), 1);
  EXPECT_EQ(base.given.files(0).path(), "f");
  EXPECT_THAT(base.warnings, ElementsAre(HasSubstr("secrets")));
}

TEST_F(SidesTest, GivesTheRemedyWhereThereIsNoBase) {
  repository_.Write("f", "");
  EXPECT_THAT(Find(root_), FailsWith(kInvalidArgument, "--patch"));
  repository_.Git({"init", "-q", "-b", "main"});
  EXPECT_THAT(Find(root_), FailsWith(kInvalidArgument, "no commit"));
  Commit("1");
  Commit("2");
  Clone({"--depth=1"});
  EXPECT_THAT(Find(clone_.path()), FailsWith(kInvalidArgument, "git fetch --unshallow"));
  EXPECT_THAT(Find(clone_.path(), "v2"), FailsWith(kInvalidArgument, "v2:refs/remotes/origin/v2"));
}

TEST_F(SidesTest, SaysWhatAPartialCloneLacks) {
  Commit("1");
  Commit("2");
  repository_.Git({"config", "uploadpack.allowFilter", "true"});
  Clone({"--filter=blob:none"});
  EXPECT_THAT(Find(clone_.path()), FailsWith(kInvalidArgument, "partial clone"));
}

TEST_F(SidesTest, RebuildsTheBaseOfEveryKindOfChangeInASubfolderToo) {
  const Tree before = {{".gitignore", File("ignored\n")}, {"in/becomes-folder", File("1")},
                       {"in/folder/file", File("2")},     {"in/ignored", File("3")},
                       {"in/link", Symlink("folder")},    {"in/mode", Executable("4")},
                       {"in/old\tü", File("5")},          {"out", File("6")}};
  CheckOut(before, repository_);
  repository_.Commit();
  CheckOut({{".gitignore", File("ignored\n")},
            {"in/becomes-folder/file", File("1")},
            {"in/folder", File("2")},
            {"in/ignored", File("edited")},
            {"in/link", File("folder")},
            {"in/mode", File("4")},
            {"in/new", File("5")},
            {"out", Symlink("in")}},
           repository_);
  repository_.Git({"add", "in/new"});
  const std::string index = ReadFile(root_ / ".git/index").value();

  EXPECT_EQ(Base(root_), before);
  Tree inner;
  for (const auto& [path, file] : before) {
    if (path.starts_with("in/")) inner.emplace(path.substr(3), file);
  }
  EXPECT_EQ(Base(root_ / "in"), inner);
  EXPECT_EQ(ReadFile(root_ / ".git/index").value(), index);
}

TEST_F(SidesTest, GivesTheBaseTheLineEndsAndModesOfTheFolder) {
  CheckOut(TreeOf({{"crlf", "a\nb\n"}, {"lf", "a\nb\n"}, {"same", "a\n"}}), repository_);
  repository_.Commit();
  Clone({"-c", "core.autocrlf=true"});
  clone_.Git({"config", "core.fileMode", "false"});
  clone_.Write("crlf", "a\r\nc\r\n");
  clone_.Write("lf", "a\nc\n");
  fs::permissions(clone_.path() / "lf", fs::perms::owner_all);
  EXPECT_EQ(
      Base(clone_.path()),
      (Tree{{"crlf", File("a\r\nb\r\n")}, {"lf", Executable("a\nb\n")}, {"same", File("a\r\n")}}));
}

TEST_F(SidesTest, RunsNoProgramThatTheRepositoryNames) {
  repository_.Commit();
  repository_.Git({"config", "filter.a=b.clean", "tr a-z A-Z"});
  CheckOut(
      TreeOf({{".gitattributes", "*.x filter=a=b diff=d\n"}, {"edited.x", "a"}, {"same.x", "b"}}),
      repository_);
  repository_.Commit();
  const std::string program = "touch " + (clone_.path() / "ran").string();
  for (const char* key : {"filter.a=b.clean", "filter.a=b.smudge", "filter.a=b.process",
                          "diff.d.textconv", "diff.external", "core.fsmonitor"}) {
    repository_.Git({"config", key, program});
  }
  repository_.Git({"config", "filter.a=b.required", "true"});
  repository_.Write(".git/hooks/post-index-change", "#!/bin/sh\n" + program, 0755);
  repository_.Write("edited.x", "longer");

  ASSERT_OK_AND_ASSIGN(const FolderBase found, Find(root_));
  EXPECT_EQ(ChangeOf(found.given.files()), (Change{{"edited.x", File("A")}}));
  EXPECT_THAT(found.warnings, ElementsAre(HasSubstr("edited.x")));
  EXPECT_TRUE(fs::is_empty(clone_.path()));
}

TEST_F(SidesTest, FollowsASubmoduleBackToItsEarlierCommit) {
  Commit("old");
  clone_.Commit();
  clone_.Git({"-c", "protocol.file.allow=always", "submodule", "add", "-q", url_, "lib"});
  clone_.Commit();
  const Tree before = ReadFolder(clone_.path(), {}, scratch_.path()).value();
  repository_.Write("added", "");
  Commit("new");
  clone_.Git({"-C", "lib", "pull", "-q"});
  EXPECT_EQ(Base(clone_.path()), before);
  clone_.Commit();
  EXPECT_EQ(Base(clone_.path()), before);
  EXPECT_EQ(Fetch("file://" + clone_.path().string(), "").value().base, before);
}

TEST_F(SidesTest, FetchesBothSidesOfARefFromARepositoryHereOrElsewhere) {
  const std::string first = Commit("1");
  repository_.Git({"tag", "-a", "-m", "Release", "v1"});
  const std::string fork = Commit("2");
  repository_.Git({"checkout", "-q", "-b", "pr"});
  const std::string tip = Commit("pr");
  repository_.Git({"checkout", "-q", "main"});
  // More than the first fetch brings.
  std::string commits;
  for (int i = 0; i < 60; ++i) {
    absl::StrAppend(&commits, "commit refs/heads/main\ncommitter t <t@localhost> ",
                    2'000'000'000 + i, " +0000\ndata 0\n",
                    i == 0 ? "from refs/heads/main^0\n" : "");
  }
  repository_.Git({"fast-import", "--quiet"}, commits);
  Clone({"--bare"});

  // What is checked out is not the default branch.
  repository_.Git({"checkout", "-q", "pr"});
  // A plain path is fetched from as a remote is.
  for (const std::string& url : {url_, clone_.path().string()}) {
    SCOPED_TRACE(url);
    ASSERT_OK_AND_ASSIGN(const FetchedSides sides, Fetch(url, "pr"));
    EXPECT_EQ(sides.base, TreeOf({{"f", "2"}}));
    EXPECT_EQ(sides.head.tree, TreeOf({{"f", "pr"}}));
    EXPECT_EQ(sides.head.revision->distance, 2);
    EXPECT_EQ(sides.names.base(), Labelled("merge base with main", fork));
    EXPECT_EQ(sides.names.head(), Labelled("pr", tip));
    EXPECT_EQ(Fetch(url, tip, "v1").value().names.base(), Labelled("v1", first));
    EXPECT_EQ(Fetch(url, fork.substr(0, 8)).value().names.base(), first.substr(0, 7));
    EXPECT_THAT(Fetch(url, "pr", "nope"), FailsWith(kInvalidArgument, "\"nope\" is no branch"));
    EXPECT_THAT(Fetch(url, "nope"), FailsWith(kInvalidArgument, "no branch, tag or commit"));
  }
}

}  // namespace
}  // namespace fixrunner::orchestrator
