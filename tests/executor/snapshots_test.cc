#include <csignal>
#include <future>
#include <thread>

#include "absl/strings/str_cat.h"
#include "executor/files/untrusted.h"
#include "executor/storage/snapshot_record.h"
#include "tests/executor/conformance.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

class SnapshotsTest : public Conformance {
 protected:
  // Leaves it in the cache, unleased.
  void Cache(const std::string& key, const std::string& data, int64_t max_age_seconds = 0) {
    Must(client_->Release(
        Must(client_->Snapshot(NewWorkspace({{"file", data}}), key, max_age_seconds))));
  }

  bool IsCached(const std::string& key) {
    const v1::LeaseSnapshotResponse found = Must(client_->LeaseSnapshot(key));
    Must(client_->Release(found.lease().id()));
    return found.has_lease();
  }

  std::string ForkCached(const std::string& key) {
    const std::string lease = Must(client_->LeaseSnapshot(key)).lease().id();
    std::string fork = Fork(lease);
    Must(client_->Release(lease));
    return fork;
  }

  std::vector<fs::path> SnapshotsOnDisk() const {
    return {fs::directory_iterator(installation_.root() / "snapshots"), {}};
  }

  // Prune waits for sizes and removals, and this one finds nothing old enough.
  void Settle() { Must(client_->Prune(1'000'000)); }

  const std::string megabyte_ = std::string(1'000'000, 'x');
};

TEST_P(SnapshotsTest, AForkHasTheRepositoryAndHomeButNotScratchOrTmp) {
  const std::string workspace = NewWorkspace();
  Output(workspace, "echo r >r; echo h >~/h; touch ../scratch/s $TMPDIR/t");
  const std::string fork = Fork(Must(client_->Snapshot(workspace)));

  EXPECT_EQ(Output(fork, "cat r ~/h; ls -A ../scratch; ls -A $TMPDIR"), "r\nh\n");
  EXPECT_THAT(client_->Snapshot(workspace), FailsWith(StatusCode::kNotFound, workspace));
}

TEST_P(SnapshotsTest, ForksRunAtOnceAndSeeNothingOfEachOther) {
  const std::string snapshot = Must(client_->Snapshot(NewWorkspace({{"file", "base "}})));
  std::vector<std::future<std::string>> outputs;
  for (int i = 0; i < 4; ++i) {
    outputs.push_back(std::async(std::launch::async, [&, i] {
      return Output(Fork(snapshot), absl::StrCat("printf ", i, " >>file; sleep 0.1; cat file"));
    }));
  }

  for (int i = 0; i < 4; ++i) EXPECT_EQ(outputs[i].get(), absl::StrCat("base ", i));
  EXPECT_EQ(Output(Fork(snapshot), "cat file"), "base ");
}

TEST_P(SnapshotsTest, AForkKeepsModesTimesAndHoles) {
  const std::string fork = ForkWith({},
                                    "mkdir -m 750 d; touch d/f; chmod 510 d/f; ln -s f d/l; "
                                    "touch -h -d @1000.5 d/f d/l d; "
                                    "printf a >holes; truncate -s 1G holes; printf z >>holes");

  EXPECT_EQ(Output(fork, "stat -c '%a %.1Y' d d/f d/l"), "750 1000.5\n510 1000.5\n777 1000.5\n");
  EXPECT_EQ(Output(fork, "head -c 1 holes; tail -c 1 holes"), "az");
  EXPECT_LT(std::stoll(Output(fork, "stat -c %b holes")), 10'000);
}

TEST_P(SnapshotsTest, AbsolutePathsThatAnInstallWroteLeadIntoTheFork) {
  // The path in `large` lies across the edge of the copier's buffer.
  const std::string first =
      ForkWith({}, "pwd >text; ln -s $PWD/text link; (head -c 262130 /dev/zero; pwd) >large");
  const v1::CreateWorkspaceResponse fork = Must(client_->Create(Must(client_->Snapshot(first))));
  const std::string& path = fork.repo_path();

  EXPECT_EQ(Output(fork.lease().id(), "cat text; readlink link; tail -c +262131 large"),
            absl::StrCat(path, "\n", path, "/text\n", path, "\n"));
}

TEST_P(SnapshotsTest, TheCacheSurvivesACrashWithItsNotesAndLayers) {
  const std::string note("log\0\xff\n", 6);
  const std::string below = ForkWith({{"a", "1"}, {"b", "2"}});
  Output(below, "rm b; printf 3 >c");
  Must(client_->Snapshot(below, "key", 0, note));
  Must(client_->Snapshot(NewWorkspace({{"private"}})));
  daemon_->Stop(SIGKILL);
  Restart();

  EXPECT_EQ(Must(client_->LeaseSnapshot("key")).note(), note);
  EXPECT_EQ(Output(ForkCached("key"), "cat *"), "13");
  EXPECT_FALSE(IsCached("other"));
  EXPECT_FALSE(IsCached(""));
  for (const fs::path& folder : SnapshotsOnDisk()) {
    EXPECT_FALSE(fs::exists(folder / "files/repo/private"));
  }
}

TEST_P(SnapshotsTest, ASnapshotThatAPowerCutMayHaveDamagedIsAMiss) {
  for (const bool written_back : {true, false}) {
    Cache("key", "data");
    Settle();
    daemon_->Stop(SIGINT);
    const fs::path folder = SnapshotsOnDisk().at(0);
    SnapshotRecord record = Must(LoadRecord(folder));
    record.boot_id = "an earlier one";
    if (written_back) record.made -= absl::Hours(1);
    Must(SaveRecord(folder, record));
    fs::permissions(folder / "record", fs::perms::others_read, fs::perm_options::add);
    Restart();

    EXPECT_EQ(IsCached("key"), written_back);
  }
}

TEST_P(SnapshotsTest, ADamagedRecordIsAMiss) {
  Cache("key", "data");
  daemon_->Stop(SIGINT);
  fs::resize_file(SnapshotsOnDisk().at(0) / "record", 30);
  Restart();

  EXPECT_FALSE(IsCached("key"));
  EXPECT_THAT(SnapshotsOnDisk(), IsEmpty());
}

TEST_P(SnapshotsTest, AKeyReplacesTheOlderSnapshotButNotUnderItsForks) {
  Cache("key", "old");
  const std::string fork = ForkCached("key");
  Cache("key", "new");
  Settle();

  EXPECT_EQ(Output(fork, "cat file"), "old");
  EXPECT_EQ(Output(ForkCached("key"), "cat file"), "new");
  Must(client_->Release(fork));
  EXPECT_EQ(SnapshotsOnDisk().size(), 1);
}

TEST_P(SnapshotsTest, ASnapshotExpires) {
  Cache("brief", "data", 1);
  Cache("lasting", "data", 1000);

  EXPECT_TRUE(Eventually([&] { return !IsCached("brief"); }));
  EXPECT_TRUE(IsCached("lasting"));
  EXPECT_EQ(SnapshotsOnDisk().size(), 1);
}

TEST_P(SnapshotsTest, TheLeastRecentlyUsedIsEvicted) {
  Restart({{"SNAPSHOT_CACHE_MB", "2"}});
  const std::string two_fit(800'000, 'x');
  Cache("first", two_fit);
  Cache("second", two_fit);
  ASSERT_TRUE(IsCached("first"));
  Cache("third", two_fit);
  Settle();

  EXPECT_TRUE(IsCached("first"));
  EXPECT_FALSE(IsCached("second"));
  EXPECT_TRUE(IsCached("third"));
}

TEST_P(SnapshotsTest, NothingIsEvictedFromUnderALeaseOrALayer) {
  Restart({{"SNAPSHOT_CACHE_MB", "0"}});
  const std::string install = Must(client_->Snapshot(NewWorkspace({{"a", "1"}}), "install"));
  const std::string edited = Fork(install);
  Must(client_->Release(install));
  Must(client_->Upload(edited, {{"b", "2"}}));
  const std::string source = Must(client_->Snapshot(edited, "source"));
  Must(client_->Prune());

  const std::string fork = Fork(source);
  Must(client_->Release(source));
  EXPECT_EQ(Output(fork, "cat a b"), "12");
  Must(client_->Release(fork));
  EXPECT_THAT(SnapshotsOnDisk(), IsEmpty());
}

TEST_P(SnapshotsTest, FiftyRunsFitOnADiskThatHoldsFarFewer) {
  Restart({{"SNAPSHOT_CACHE_MB", "3"}});
  int64_t most = 0;
  for (int run = 0; run < 50; ++run) {
    const std::string snapshot =
        Must(client_->Snapshot(NewWorkspace({{"file", megabyte_}}), absl::StrCat(run)));
    Must(client_->Release(Fork(snapshot)));
    Must(client_->Release(snapshot));
    most = std::max(most, Must(MeasureFolder(installation_.root(), LockedFolders::kSkip)));
  }

  EXPECT_LT(most, 25'000'000);
}

TEST_P(SnapshotsTest, PruneRemovesWhatIsOldAndUnleased) {
  Cache("unleased", megabyte_);
  Must(client_->Snapshot(NewWorkspace(), "leased"));
  const std::string workspace = ForkWith({{"a", "1"}, {"b"}});
  Output(workspace, "rm b; printf 3 >c");
  const fs::path kept = Must(client_->Release(workspace, /*keep=*/true));
  EXPECT_EQ(Must(client_->Prune(3600)).ShortDebugString(), "");
  Restart();
  Must(client_->LeaseSnapshot("leased"));
  EXPECT_EQ(Must(ReadFile(kept / "a")) + Must(ReadFile(kept / "c")), "13");
  EXPECT_FALSE(fs::exists(kept / "b"));

  const v1::PruneResponse pruned = Must(client_->Prune());

  EXPECT_EQ(pruned.snapshots(), 1);
  EXPECT_EQ(pruned.kept_workspaces(), 1);
  EXPECT_THAT(pruned.bytes(), AllOf(testing::Gt(1'000'000), testing::Lt(2'000'000)));
  EXPECT_FALSE(fs::exists(kept));
  EXPECT_TRUE(IsCached("leased"));
  EXPECT_FALSE(IsCached("unleased"));
}

TEST_P(SnapshotsTest, LeasesEndUnlessRenewed) {
  Restart({{"LEASE_SECONDS", "2"}});
  const std::string snapshot = Must(client_->Snapshot(NewWorkspace()));
  const std::string renewed = NewWorkspace();
  auto abandoned = std::async(std::launch::async, [&, workspace = Fork(snapshot)] {
    return client_->Execute(Script(workspace, Sleep()));
  });
  while (abandoned.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    Must(client_->Renew({"unknown", renewed}));
  }

  EXPECT_THAT(abandoned.get(), FailsWith(StatusCode::kNotFound, "lease ran out"));
  EXPECT_THAT(Sleepers(), IsEmpty());
  EXPECT_THAT(client_->Create(snapshot), FailsWith(StatusCode::kNotFound, "snapshot"));
  EXPECT_OK(client_->Release(snapshot));
  EXPECT_OK(client_->Read(renewed, "file"));
  EXPECT_TRUE(Eventually([&] { return SnapshotsOnDisk().empty(); }));
}

RUN_IN_MODES(SnapshotsTest, AllModes());

using OverlayTest = SnapshotsTest;

TEST_P(OverlayTest, ForksAndLayersCopyNothing) {
  const std::string snapshot = Must(client_->Snapshot(ForkWith({{"file", megabyte_}})));
  Output(Fork(snapshot), "cat file >/dev/null");

  EXPECT_LT(Must(MeasureFolder(installation_.root(), LockedFolders::kSkip)), 1'500'000);
}

TEST_P(OverlayTest, LayersCanBeForkedByCopyingToo) {
  const std::string layer = ForkWith({{"a", "1"}, {"d/b", "2"}});
  Output(layer, "rm -r d; mkdir d; printf 3 >d/c");
  Must(client_->Snapshot(layer, "key"));
  Restart({{"LOCAL_FORKS", "copy"}});

  EXPECT_EQ(Output(ForkCached("key"), "cat a d/*"), "13");
}

TEST_P(OverlayTest, OverlaysLikeCopiesCanRenameAFolderOfTheSnapshot) {
  const auto rename = [&] {
    return Run(Request(ForkWith({Subject(), {"old/file"}}), {"./subject", "rename"})).out;
  };
  EXPECT_EQ(rename(), "rename OK\n");

  Restart({{"LOCAL_FORKS", "copy"}});
  EXPECT_EQ(rename(), "rename OK\n");
}

TEST_P(OverlayTest, ASnapshotFromPlainSpawnIsNoHitForASandbox) {
  Restart({{"LOCAL_ISOLATION", "none"}, {"LOCAL_FORKS", "auto"}});
  Cache("key", "data");
  Restart();

  EXPECT_FALSE(IsCached("key"));
}

RUN_IN_MODES(OverlayTest, ModesOf("sandbox_overlay"));

}  // namespace
}  // namespace fixrunner::executor
