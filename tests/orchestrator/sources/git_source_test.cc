#include "orchestrator/sources/git_source.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>

#include "absl/strings/str_cat.h"
#include "common/folder_listing.h"
#include "orchestrator/sources/git_remote.h"
#include "orchestrator/sources/submodules.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using enum absl::StatusCode;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;

// Listens on a loopback address, and never answers.
class SilentServer {
 public:
  explicit SilentServer(const char* host) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {inet_addr(host)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    EXPECT_EQ(listen(socket_.get(), 8), 0);
    getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    port_ = ntohs(address.sin_port);
  }

  int port() const { return port_; }
  bool Contacted() const {
    pollfd waiting{socket_.get(), POLLIN};
    return poll(&waiting, 1, 0) == 1;
  }

 private:
  UniqueFd socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  int port_ = 0;
};

Resolver Always(const std::string& address) {
  return [address](const std::string&) { return std::vector{address}; };
}

class GitSourceTest : public ::testing::Test {
 protected:
  absl::StatusOr<FetchedCommit> Fetch(const std::string& url, const std::string& ref = "") {
    v1::GitSource source;
    source.set_url(url);
    source.set_ref(ref);
    absl::StatusOr<FetchedCommit> fetched = FetchGit(source, options_);
    EXPECT_TRUE(std::filesystem::is_empty(scratch_.path()));
    return fetched;
  }

  std::string Commit(const Tree& tree) {
    CheckOut(tree, origin_);
    return origin_.Commit();
  }

  Scratch origin_;
  Scratch scratch_;
  std::string url_ = "file://" + origin_.path().string();
  GitOptions options_{.scratch = scratch_.path()};
};

TEST_F(GitSourceTest, FetchesABranchTagOrCommitWithoutItsHistory) {
  const std::string first = Commit(TreeOf({{"f", "first"}}));
  Commit(TreeOf({{"f", "second"}}));
  origin_.Git({"tag", "-a", "-m", "Release", "v1"});
  origin_.Git({"branch", "topic/x"});
  Commit(TreeOf({{"f", "third"}}));
  for (const auto& [ref, content] :
       std::vector<std::pair<std::string, std::string>>{{"", "third"},
                                                        {"v1", "second"},
                                                        {"topic/x", "second"},
                                                        {first, "first"},
                                                        {first.substr(0, 8), "first"}}) {
    ASSERT_OK_AND_ASSIGN(const FetchedCommit fetched, Fetch(url_, ref));
    EXPECT_EQ(fetched.tree, TreeOf({{"f", content}})) << ref;
  }
}

TEST_F(GitSourceTest, GivesEveryTrackedFileWithTheLineEndsOfAClone) {
  const Tree tree = {{".gitattributes", File("test* export-ignore eol=crlf\n*.bin -text\n")},
                     {".env", File("KEY=1\n")},
                     {"a/node_modules/b.js", File("")},
                     {"link", Symlink("/dev/null")},
                     {"run", Executable("")},
                     {"test.bin", File("a\n")},
                     {"test\tü.js", File("a\n")}};
  Commit(tree);
  EXPECT_EQ(Fetch(url_).value().tree, WithChange(tree, {{"test\tü.js", File("a\r\n")}}));
}

TEST_F(GitSourceTest, FindsTheNearestEarlierTagThatCouldBeAVersion) {
  const std::string untagged = Commit(TreeOf({{"f", "0"}}));
  Commit(TreeOf({{"f", "1"}}));
  origin_.Git({"tag", "-a", "-m", "Release", "v1.0-rc-1"});
  Commit(TreeOf({{"f", "2"}}));
  origin_.Git({"tag", "latest"});
  const std::string wanted = Commit(TreeOf({{"f", "3"}}));
  Commit(TreeOf({{"f", "4"}}));
  origin_.Git({"tag", "v2.0"});
  for (const auto& [ref, tag, distance] :
       std::vector<std::tuple<std::string, std::string, int>>{{wanted, "v1.0-rc-1", 2},
                                                              {wanted.substr(0, 8), "v1.0-rc-1", 2},
                                                              {"v1.0-rc-1", "v1.0-rc-1", 0},
                                                              {"", "v2.0", 0},
                                                              {untagged, "", 0}}) {
    ASSERT_OK_AND_ASSIGN(const FetchedCommit fetched, Fetch(url_, ref));
    EXPECT_THAT(fetched.warnings, ElementsAre()) << ref;
    EXPECT_EQ(fetched.revision.value().tag, tag) << ref;
    EXPECT_EQ(fetched.revision->distance, distance) << ref;
    EXPECT_EQ(absl::StrCat(fetched.revision->commit_seconds, "\n"),
              origin_.Git({"log", "-1", "--format=%ct", ref.empty() ? "HEAD" : ref}));
  }
  EXPECT_EQ(DescribeFolder(origin_.path()).value().tag, "v2.0");
  EXPECT_FALSE(DescribeFolder(scratch_.path()).has_value());
}

// Commits `files`, with a submodule at `lib`.
std::string CommitWithSubmodule(Scratch& repository, Tree files, const std::string& url,
                                const std::string& commit) {
  files.emplace(".gitmodules", File("[submodule \"a.b\"]\npath = lib\nurl = " + url + "\n"));
  CheckOut(files, repository);
  repository.Commit();
  repository.Git({"update-index", "--add", "--cacheinfo", "160000," + commit + ",lib"});
  repository.Git({"commit", "-q", "-m", "Add a submodule"});
  return repository.Git({"rev-parse", "HEAD"}).substr(0, 40);
}

TEST_F(GitSourceTest, FetchesNestedSubmodulesAtTheirCommitsWithinTheSameLimits) {
  Scratch inner, middle;
  inner.Write("f", "pinned");
  const std::string pinned = inner.Commit();
  inner.Write("f", "later");
  inner.Commit();
  const std::string commit = CommitWithSubmodule(middle, {}, inner.path(), pinned);
  CommitWithSubmodule(origin_, {}, "../" + middle.path().filename().string(), commit);
  ASSERT_OK_AND_ASSIGN(const FetchedCommit fetched, Fetch(url_));
  EXPECT_THAT(fetched.warnings, ElementsAre());
  EXPECT_THAT(fetched.tree,
              ElementsAre(Key(".gitmodules"), Key("lib/.gitmodules"), Key("lib/lib/f")));
  EXPECT_EQ(fetched.tree.at("lib/lib/f").content(), "pinned");
  options_.limits = {.entries = 4};
  EXPECT_THAT(Fetch(url_), FailsWith(kOutOfRange, "4 entries"));
}

TEST_F(GitSourceTest, SaysWhyASubmoduleIsMissing) {
  CommitWithSubmodule(origin_, {}, "./gone", std::string(40, '1'));
  EXPECT_THAT(Fetch(url_).value().warnings,
              ElementsAre(testing::AllOf(HasSubstr("submodule \"lib\""), HasSubstr("/gone"))));
}

TEST_F(GitSourceTest, NamesOnlyTheFirstFewMissingSubmodules) {
  CommitWithSubmodule(origin_, {}, "./gone", std::string(40, '1'));
  for (const char name : std::string("abcdefg")) {
    origin_.Git(
        {"update-index", "--add", "--cacheinfo", "160000," + std::string(40, '1') + "," + name});
  }
  origin_.Git({"commit", "-q", "-m", "Add more"});
  const std::vector<std::string> warnings = Fetch(url_).value().warnings;
  ASSERT_EQ(warnings.size(), 6);
  EXPECT_THAT(warnings.back(), HasSubstr("and 3 more"));
}

TEST(SubmoduleUrlTest, ResolvesAsGitDoesButStaysOnTheHost) {
  EXPECT_EQ(ResolveSubmoduleUrl("https://h/a/b.git/", "../c.git"), "https://h/a/c.git");
  EXPECT_EQ(ResolveSubmoduleUrl("https://h/a/b", "./../.././d/c"), "https://h/d/c");
  EXPECT_EQ(ResolveSubmoduleUrl("https://me:pw@h/a", "../../../x/c"), "https://me:pw@h/x/c");
  EXPECT_EQ(ResolveSubmoduleUrl("git@h:a/b", "../../d/c"), "git@h:d/c");
  EXPECT_EQ(ResolveSubmoduleUrl("/a/b", "../c"), "/a/c");
  EXPECT_EQ(ResolveSubmoduleUrl("https://h/a", "git@i:c"), "git@i:c");
  EXPECT_EQ(AsHttps("git@h.example:a/b.git"), "https://h.example/a/b.git");
  EXPECT_EQ(AsHttps("git://h.example/a"), "https://h.example/a");
  EXPECT_TRUE(IsLocalGitUrl("/a/b:c") && IsLocalGitUrl("b") && IsLocalGitUrl("file:///a"));
  EXPECT_FALSE(IsLocalGitUrl("git@h:a/b") || IsLocalGitUrl("https://h/a"));
}

TEST_F(GitSourceTest, NamesWhatIsMissing) {
  Commit({});
  EXPECT_THAT(Fetch(url_, "nope"), FailsWith(kNotFound, "nope"));
  EXPECT_THAT(Fetch(url_, "abcdef12"), FailsWith(kNotFound, "abcdef12"));
  EXPECT_THAT(Fetch(url_ + "/nowhere"), FailsWith(kNotFound, "nowhere"));
}

TEST_F(GitSourceTest, NeitherUrlNorRefCanBeAnOption) {
  EXPECT_THAT(Fetch("--upload-pack=true"), FailsWith(kInvalidArgument, "URL"));
  for (const char* ref : {"--upload-pack=true", "a:b", "refs/*", "HEAD~1", "a\nb"}) {
    EXPECT_THAT(Fetch(url_, ref), FailsWith(kInvalidArgument, "branch, tag or commit"));
  }
}

TEST_F(GitSourceTest, HoldsToEachLimit) {
  Commit(TreeOf({{"a", "12"}, {"b", "34"}}));
  options_.limits = {.entries = 1};
  EXPECT_THAT(Fetch(url_), FailsWith(kOutOfRange, "entries"));
  options_.limits = {.unpacked_bytes = 3};
  EXPECT_THAT(Fetch(url_), FailsWith(kOutOfRange, "unpacks"));
  options_.limits = {.archive_bytes = 50};
  EXPECT_THAT(Fetch(url_), FailsWith(kOutOfRange, "under 50 bytes"));
}

TEST_F(GitSourceTest, RefusesASmallCommitThatListsABillionFiles) {
  Commit(TreeOf({{"f", ""}}));
  std::string tree = origin_.Git({"rev-parse", "HEAD^{tree}"}).substr(0, 40);
  for (int depth = 0; depth < 9; ++depth) {
    std::string entries;
    for (int i = 0; i < 10; ++i) absl::StrAppend(&entries, "040000 tree ", tree, "\t", i, "\n");
    tree = origin_.Git({"mktree"}, entries).substr(0, 40);
  }
  origin_.Git({"branch", "bomb", origin_.Git({"commit-tree", "-m", "Bomb", tree}).substr(0, 40)});
  options_.limits = {.entries = 100};
  EXPECT_THAT(Fetch(url_, "bomb"), FailsWith(kOutOfRange, "100 entries"));
}

TEST_F(GitSourceTest, StopsWaitingForASilentServer) {
  const SilentServer server("127.0.0.1");
  options_.timeout = absl::Milliseconds(300);
  EXPECT_THAT(Fetch(absl::StrCat("git://127.0.0.1:", server.port(), "/r")),
              FailsWith(kDeadlineExceeded, "300ms"));
}

TEST_F(GitSourceTest, ANetworkClientGetsOnlyHttpsToAllowedAddresses) {
  const SilentServer server("127.0.0.1");
  const std::string place = absl::StrCat("localhost:", server.port(), "/r");
  options_.address_rule = AddressRule{.resolver = Always("127.0.0.1")};
  for (const std::string& url :
       {url_, origin_.path().string(), "http://" + place, "ssh://" + place, "https://" + place}) {
    EXPECT_EQ(Fetch(url).status().code(), kPermissionDenied) << url;
  }
  for (const std::string& url : {"https://a@b@" + place, "https://a\\@" + place,
                                 "https://%6c" + place, "https:///" + place}) {
    EXPECT_EQ(Fetch(url).status().code(), kInvalidArgument) << url;
  }
  EXPECT_FALSE(server.Contacted());
}

TEST_F(GitSourceTest, ConnectsToTheAddressThatWasCheckedAndCanBeCancelled) {
  const SilentServer server("127.0.0.2");
  options_.address_rule =
      AddressRule{.allowed_hosts = {"localhost"}, .resolver = Always("127.0.0.2")};
  options_.keep_going = [&] {
    return server.Contacted() ? absl::CancelledError("contacted") : absl::OkStatus();
  };
  EXPECT_THAT(Fetch(absl::StrCat("https://me:secret@LocalHost:", server.port(), "/r")),
              FailsWith(kCancelled, "contacted"));
}

TEST_F(GitSourceTest, AFailureNamesTheUrlWithoutItsPassword) {
  const SilentServer server("127.0.0.2");
  options_.timeout = absl::Milliseconds(200);
  const std::string place = absl::StrCat("127.0.0.2:", server.port(), "/r");
  EXPECT_THAT(Fetch("https://me:secret@" + place).status().ToString(),
              testing::AllOf(HasSubstr(place), Not(HasSubstr("secret"))));
}

TEST(GitRemoteTest, ANetworkClientGetsNoRedirectAndNoneOfTheOperatorsSettings) {
  setenv("GIT_ASKPASS", "false", 1);
  const AddressRule rule{.allowed_hosts = {"localhost"}, .resolver = Always("::1")};
  ASSERT_OK_AND_ASSIGN(const GitRemote remote,
                       RemoteForNetworkClient("https://localhost/r", rule, "/empty"));
  EXPECT_THAT(remote.settings,
              ElementsAre("http.followRedirects=false", "http.curloptResolve=localhost:443:[::1]"));
  EXPECT_EQ(remote.environment.at("HOME"), "/empty");
  EXPECT_THAT(remote.environment, Not(Contains(Key("GIT_ASKPASS"))));
  EXPECT_THAT(RemoteForOwner("https://localhost/r").environment, Contains(Key("GIT_ASKPASS")));
}

}  // namespace
}  // namespace fixrunner::orchestrator
