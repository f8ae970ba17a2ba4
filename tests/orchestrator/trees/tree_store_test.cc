#include "orchestrator/trees/tree_store.h"

#include <future>
#include <random>

#include "absl/strings/str_cat.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;
using enum absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

Tree EveryKindOfFile() {
  return {{"a/empty", File("")},
          {"big", File(std::string(300'000, 'x'))},
          {"link", Symlink("run")},
          {"odd\n\xff", File(std::string("\0\1", 2))},
          {"run", Executable("#!/bin/sh\n")}};
}

Tree ManyFiles(const std::string& seed, int count = 2000) {
  Tree tree;
  for (int i = 0; i < count; ++i) {
    tree.emplace(absl::StrCat("d", i % 40, "/f", i),
                 File(absl::StrCat(seed, i, std::string(1000, '.'))));
  }
  return tree;
}

Tree Edited(const Tree& tree, const std::string& content) {
  return WithChange(tree, {{"d7/f7", File(content)}});
}

class TreeStoreTest : public ::testing::Test {
 protected:
  std::string Put(const Tree& tree) const { return *store_.Put(tree).value(); }
  void Reopen(int64_t max_bytes = INT64_MAX) {
    store_ = TreeStore::Open(folder_.path(), max_bytes).value();
  }
  std::vector<fs::path> Files() const {
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator(folder_.path())) {
      if (entry.is_regular_file()) files.push_back(entry);
    }
    return files;
  }
  std::string AllBytes() const {
    std::string bytes;
    for (const fs::path& file : Files()) bytes += ReadFile(file).value();
    return bytes;
  }

  Scratch folder_;
  TreeStore store_ = TreeStore::Open(folder_.path()).value();
  std::vector<std::string> used_;
  const TreeStore::InUse in_use_ = [this] { return used_; };
};

TEST_F(TreeStoreTest, KeepsTreesAcrossARestartAndClearsHalfWrittenOnes) {
  const std::string id = Put(EveryKindOfFile());
  const std::string empty = Put({});
  ASSERT_OK(WriteFile(store_.scratch() / "half", "x"));
  Reopen();
  EXPECT_EQ(id, TreeId(EveryKindOfFile()));
  EXPECT_EQ(store_.Get(id).value(), EveryKindOfFile());
  EXPECT_THAT(store_.Get(empty).value(), IsEmpty());
  EXPECT_TRUE(fs::is_empty(store_.scratch()));
}

TEST_F(TreeStoreTest, OpensAndRemovesATreeOfFormatOne) {
  using namespace std::string_literals;
  const std::string id(64, 'a');
  ASSERT_OK(WriteFile(folder_.path() / id, "fixrunner tree 1\n2\0a\0001\0002\0b\0002\0001\0xyz"s));
  used_ = {id};
  ASSERT_OK(store_.RemoveUnused(in_use_));
  EXPECT_EQ(store_.Get(id).value(), (Tree{{"a", File("xy")}, {"b", Executable("z")}}));
  used_.clear();
  ASSERT_OK(store_.RemoveUnused(in_use_));
  EXPECT_THAT(Files(), IsEmpty());
}

TEST_F(TreeStoreTest, ATreeTakesRoomOnlyForWhatIsNewInIt) {
  const Tree tree = ManyFiles("a");
  Put(tree);
  const size_t whole = AllBytes().size();
  Put(tree);
  EXPECT_EQ(AllBytes().size(), whole);
  const Tree other = WithChange(Edited(tree, "new"), {{"a", tree.at("d1/f1")}, {"d2/f2", {}}});
  EXPECT_EQ(store_.Get(Put(other)).value(), other);
  EXPECT_LT(AllBytes().size() - whole, whole / 50);
}

TEST_F(TreeStoreTest, RemovingATreeRemovesWhatOnlyItHad) {
  const Tree first = Edited(ManyFiles("a"), "a secret");
  const Tree second = Edited(first, "public");
  const std::string id = Put(first);
  ASSERT_OK_AND_ASSIGN(const Tree held, store_.Get(id));
  used_ = {Put(second)};

  EXPECT_GT(store_.RemoveUnused(in_use_).value(), 0);

  EXPECT_THAT(store_.Get(id), FailsWith(kNotFound, id));
  EXPECT_EQ(AllBytes().find("a secret"), std::string::npos);
  EXPECT_EQ(store_.Get(used_[0]).value(), second);
  EXPECT_EQ(held, first);
}

TEST_F(TreeStoreTest, APinnedTreeStays) {
  TreeStore::Pin pin = store_.Put(EveryKindOfFile()).value();
  EXPECT_EQ(store_.RemoveUnused(in_use_).value(), 0);
  EXPECT_OK(store_.Get(*pin));
  pin.reset();
  EXPECT_GT(store_.RemoveUnused(in_use_).value(), 300'000);
  EXPECT_THAT(Files(), IsEmpty());
}

TEST_F(TreeStoreTest, TrimmingLeavesTheNewestAndThoseThatWereRenewed) {
  std::vector<std::string> ids;
  for (int i = 0; i < 33; ++i) {
    ASSERT_OK(store_.Trim(in_use_));
    ids.push_back(Put(TreeOf({{"a", absl::StrCat(i)}})));
    fs::last_write_time(folder_.path() / ids.back(),
                        fs::file_time_type::clock::now() - std::chrono::hours(100 - i));
  }
  store_.Renew(ids[0]);
  ASSERT_OK(store_.Trim(in_use_));
  for (int i = 0; i < 33; ++i) EXPECT_EQ(store_.Get(ids[i]).ok(), i == 0 || i >= 18) << i;
}

TEST_F(TreeStoreTest, PastItsCapItRefusesOnlyWhatNeedsRoom) {
  const std::string id = Put(ManyFiles("a"));
  Reopen(3 << 20);
  EXPECT_THAT(store_.Put(ManyFiles("b")), FailsWith(kResourceExhausted, "UPLOAD_ROOT_MB"));
  EXPECT_OK(store_.Put(Edited(ManyFiles("a"), "new")));
  ASSERT_OK(store_.RemoveUnused(in_use_));
  EXPECT_OK(store_.Put(ManyFiles("b")));
}

TEST_F(TreeStoreTest, TreesThatComeAtOnceStayWithinTheCap) {
  Reopen(3 << 20);
  std::vector<std::future<bool>> stored;
  for (const char* seed : {"a", "b", "c", "d", "e", "f"}) {
    stored.push_back(
        std::async(std::launch::async, [this, seed] { return store_.Put(ManyFiles(seed)).ok(); }));
  }
  EXPECT_EQ(std::ranges::count_if(stored, &std::future<bool>::get), 1);
}

TEST_F(TreeStoreTest, ACutOrLostFileIsReportedAndMendedByTheNextPut) {
  const std::string id = Put(EveryKindOfFile());
  const Tree relying = WithChange(EveryKindOfFile(), {{"more", File("1")}});
  const std::string relying_id = Put(relying);
  for (const size_t size : {0, 10, 30, 1000}) {
    fs::resize_file(folder_.path() / id, size);
    EXPECT_THAT(store_.Get(id), FailsWith(kDataLoss, "damaged"));
    EXPECT_THAT(store_.Get(relying_id), FailsWith(kDataLoss, "damaged"));
    Put(EveryKindOfFile());
    EXPECT_EQ(store_.Get(id).value(), EveryKindOfFile());
  }
  fs::remove(folder_.path() / id);
  Put(relying);
  Reopen();
  EXPECT_EQ(store_.Get(relying_id).value(), relying);
}

TEST_F(TreeStoreTest, FindsTheTreesThatResembleOne) {
  const std::string near = Put(ManyFiles("a"));
  Put(ManyFiles("b"));
  EXPECT_THAT(store_.Resembling(Edited(ManyFiles("a"), "new")), ElementsAre(near));
}

TEST_F(TreeStoreTest, AnIdIsNeverAPath) {
  EXPECT_THAT(store_.Get("incoming/../" + Put({})), FailsWith(kNotFound, "incoming"));
}

TEST_F(TreeStoreTest, WhateverComesAndGoesEachTreeInUseReadsAsItWasPut) {
  std::mt19937 random(1);
  std::map<std::string, Tree> kept;
  Tree tree = ManyFiles("a", 300);
  for (int step = 0; step < 120; ++step) {
    const std::string path = absl::StrCat("d", random() % 40, "/f", random() % 300);
    tree = WithChange(tree, {{path, random() % 3 == 0 ? std::optional<File>()
                                                      : File(absl::StrCat(random() % 9))}});
    kept.emplace(Put(tree), tree);
    if (kept.size() > 4) kept.erase(std::next(kept.begin(), random() % kept.size()));
    used_.clear();
    for (const auto& [id, one] : kept) used_.push_back(id);
    ASSERT_OK(step % 50 == 49 ? store_.RemoveUnused(in_use_).status() : store_.Trim(in_use_));
    if (step % 7 == 0) Reopen();
    for (const auto& [id, one] : kept) ASSERT_EQ(store_.Get(id).value(), one) << step;
  }
  EXPECT_LT(Files().size(), 40);
}

}  // namespace
}  // namespace fixrunner::orchestrator
