#include "orchestrator/trees/tree_store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <shared_mutex>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/trees/sweep.h"

namespace fixrunner::orchestrator {
namespace {

// What Trim leaves: so many trees, within this share of the cap.
constexpr size_t kSpareTrees = 16;
constexpr int kSpareShare = 10;

using Entries = std::vector<ContentFolder::Entry>;

// How many of the first have no more than these bytes between them.
size_t CountWithin(const Entries& entries, size_t most, int64_t bytes) {
  size_t count = 0;
  for (; count < std::min(most, entries.size()) && entries[count].bytes <= bytes; ++count) {
    bytes -= entries[count].bytes;
  }
  return count;
}

absl::StatusOr<std::vector<ContentFile::Content>> MissingContents(ContentFolder& folder,
                                                                  const Tree& tree,
                                                                  const Manifest& manifest) {
  ContentFolder::Reader reader(folder);
  std::vector<ContentFile::Content> missing;
  absl::flat_hash_set<Sha256> seen;
  const auto add = [&](const Sha256& digest, const File& file) {
    const absl::Status found = reader.Find(digest).status();
    if (!absl::IsNotFound(found)) return found;
    if (seen.insert(digest).second) missing.push_back({{digest, file.GitId()}, file.content()});
    return absl::OkStatus();
  };
  for (size_t i = 0; i < manifest.groups.size(); ++i) {
    RETURN_IF_ERROR(
        add(manifest.group_digests[i], File(manifest.groups[i], v1::FILE_KIND_REGULAR, nullptr)));
  }
  auto digest = manifest.digests.begin();
  for (const auto& [path, file] : tree) RETURN_IF_ERROR(add(*digest++, file));
  return missing;
}

// NOT_FOUND: a content is missing.
absl::StatusOr<Tree> Assemble(ContentFolder& folder, const ContentFile& listing) {
  ContentFolder::Reader reader(folder);
  Tree tree;
  const auto add = [&](absl::string_view path, v1::FileKind kind,
                       const Sha256& digest) -> absl::Status {
    ASSIGN_OR_RETURN(const ContentFolder::Place place, reader.Find(digest));
    tree.emplace_hint(tree.end(), path, place.file->FileAt(place.row, kind));
    return absl::OkStatus();
  };
  for (const Sha256& group : listing.Groups()) RETURN_IF_ERROR(reader.Visit(group, add));
  return tree;
}

}  // namespace

struct TreeStore::State {
  State(const std::filesystem::path& path, int64_t most) : folder(path), max_bytes(most) {}

  // Newest first.
  absl::StatusOr<Entries> Unused(const InUse& in_use) {
    // The pins first: one goes only after its tree is in use.
    std::unique_lock lock(pins_mutex);
    std::set<std::string> needed(pins.begin(), pins.end());
    lock.unlock();
    ASSIGN_OR_RETURN(const std::vector<std::string> used, in_use());
    needed.insert(used.begin(), used.end());
    ASSIGN_OR_RETURN(Entries unused, folder.List());
    std::erase_if(unused, [&](const ContentFolder::Entry& entry) {
      return !ContentFolder::IsTreeId(entry.name) || needed.contains(entry.name);
    });
    std::ranges::sort(unused, std::greater(), &ContentFolder::Entry::stored_at);
    return unused;
  }

  ContentFolder folder;
  const int64_t max_bytes;
  // Of the contents that are being written.
  std::atomic<int64_t> incoming_bytes = 0;
  // Held alone to remove files, and shared to rely on them.
  std::shared_mutex files_mutex;
  bool may_hold_unneeded = true;  // Guarded by files_mutex.
  std::mutex pins_mutex;
  std::multiset<std::string> pins;  // Guarded by pins_mutex.
};

absl::StatusOr<TreeStore> TreeStore::Open(const std::filesystem::path& folder, int64_t max_bytes) {
  TreeStore store(std::make_shared<State>(folder, max_bytes));
  // Making the folder again might need room that the disk lacks.
  std::error_code ignored;  // What stays only takes space.
  for (const auto& entry : std::filesystem::directory_iterator(store.scratch(), ignored)) {
    std::filesystem::remove_all(entry, ignored);
  }
  RETURN_IF_ERROR(MakePrivateFolder(store.scratch()));
  return store;
}

std::filesystem::path TreeStore::scratch() const { return state_->folder.scratch(); }

absl::StatusOr<TreeStore::Pin> TreeStore::Put(const Tree& tree) const {
  const Manifest manifest(tree);
  ContentFolder& folder = state_->folder;
  const std::shared_lock relying(state_->files_mutex);
  RETURN_IF_ERROR(folder.Load());
  ASSIGN_OR_RETURN(const auto missing, MissingContents(folder, tree, manifest));
  ASSIGN_OR_RETURN(const std::optional<ContentFile> listing, folder.Open(manifest.id));
  int64_t bytes = 0;
  for (const ContentFile::Content& content : missing) bytes += std::ssize(content.bytes);
  const int64_t incoming = state_->incoming_bytes += bytes;
  const absl::Cleanup written = [&] { state_->incoming_bytes -= bytes; };
  if (bytes > 0 && incoming > state_->max_bytes - folder.bytes()) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the stored sources would take more than ", ExactSize(state_->max_bytes),
                     ". `fixrunner gc` removes old uploads, and UPLOAD_ROOT_MB raises the limit"));
  }
  // Another thread may only just have renamed a file that is there.
  RETURN_IF_ERROR(listing && missing.empty() ? folder.Sync() : folder.Keep(&manifest, missing));
  Renew(manifest.id);

  const std::lock_guard lock(state_->pins_mutex);
  const auto place = state_->pins.insert(manifest.id);
  return Pin(&*place, [state = state_, place](const std::string*) {
    const std::lock_guard unpinning(state->pins_mutex);
    state->pins.erase(place);
  });
}

absl::StatusOr<Tree> TreeStore::Get(const std::string& id) const {
  if (!ContentFolder::IsTreeId(id)) return absl::NotFoundError("no stored source " + Quoted(id));
  const std::shared_lock relying(state_->files_mutex);
  ASSIGN_OR_RETURN(const Mapping mapping, state_->folder.Map(id));
  if (std::optional<Tree> whole = ReadWholeTree(mapping)) return *std::move(whole);
  if (const std::optional<ContentFile> listing = ContentFile::Read(mapping)) {
    RETURN_IF_ERROR(state_->folder.Load());
    absl::StatusOr<Tree> tree = Assemble(state_->folder, *listing);
    if (!absl::IsNotFound(tree.status())) return tree;
  }
  return absl::DataLossError(
      absl::StrCat("the stored source ", id, " is damaged or from another version; send it again"));
}

std::vector<std::string> TreeStore::Resembling(const Tree& tree) const {
  const Sketch sketch = SketchOf(tree);
  const std::shared_lock relying(state_->files_mutex);
  if (!state_->folder.Load().ok()) return {};
  std::multimap<double, std::string, std::greater<>> alike;
  for (const auto& [id, other] : state_->folder.Sketches()) {
    if (const double share = Resemblance(sketch, other); share >= 0.5) alike.emplace(share, id);
  }
  std::vector<std::string> ids;
  for (auto& [share, id] : alike) ids.push_back(std::move(id));
  return ids;
}

void TreeStore::Renew(const std::string& id) const {
  utimensat(AT_FDCWD, (state_->folder.path() / id).c_str(), nullptr, 0);
}

absl::StatusOr<int64_t> TreeStore::RemoveUnused(const InUse& in_use,
                                                const std::string& only) const {
  const std::lock_guard removing(state_->files_mutex);
  ASSIGN_OR_RETURN(const Entries unused, state_->Unused(in_use));
  std::set<std::string> ids;
  for (const ContentFolder::Entry& entry : unused) {
    if (only.empty() || entry.name == only) ids.insert(entry.name);
  }
  if (ids.empty() && (!only.empty() || !state_->may_hold_unneeded)) return 0;
  state_->may_hold_unneeded = true;
  ASSIGN_OR_RETURN(const Swept swept, Sweep(state_->folder, ids, /*thorough=*/only.empty()));
  state_->may_hold_unneeded = !swept.is_clean;
  return swept.bytes;
}

absl::Status TreeStore::Trim(const InUse& in_use) const {
  const int64_t room = state_->max_bytes / kSpareShare;
  ASSIGN_OR_RETURN(Entries unused, state_->Unused(in_use));
  if (CountWithin(unused, 2 * kSpareTrees, 2 * room) == unused.size()) return absl::OkStatus();
  const std::unique_lock removing(state_->files_mutex, std::try_to_lock);
  if (!removing) return absl::OkStatus();
  ASSIGN_OR_RETURN(unused, state_->Unused(in_use));
  std::set<std::string> ids;
  for (size_t i = CountWithin(unused, kSpareTrees, room); i < unused.size(); ++i) {
    ids.insert(unused[i].name);
  }
  state_->may_hold_unneeded = true;
  return Sweep(state_->folder, ids, /*thorough=*/false).status();
}

}  // namespace fixrunner::orchestrator
