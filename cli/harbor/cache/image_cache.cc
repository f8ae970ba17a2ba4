#include "cli/harbor/cache/image_cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "common/status.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kMostListedEvals = 500;

// Of the files that `counted` does not have yet.
int64_t NewBytesIn(const fs::path& folder, std::set<ino_t>& counted) {
  int64_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end;
       at.increment(error)) {
    struct stat info{};
    if (lstat(at->path().c_str(), &info) == 0 && counted.insert(info.st_ino).second) {
      bytes += info.st_size;
    }
  }
  return bytes;
}

}  // namespace

absl::StatusOr<ImageCache> ImageCache::Open(const Settings& settings) {
  const fs::path folder = settings.Path(Setting::kHome) / "built-images";
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  ASSIGN_OR_RETURN(UniqueFd lock, OpenFile(folder, O_RDONLY | O_DIRECTORY));
  if (flock(lock.get(), LOCK_SH) != 0) return ErrnoError("cannot lock " + folder.string());
  return ImageCache(folder, std::move(lock), settings.Number(Setting::kSnapshotCacheMb) << 20);
}

absl::StatusOr<fs::path> ImageCache::Use(const std::string& key) {
  const fs::path entry = folder_ / key;
  RETURN_IF_ERROR(MakePrivateFolder(entry));
  utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);
  used_.insert(entry);
  return entry;
}

absl::Status ImageCache::Store(const fs::path& layout, const fs::path& place) const {
  std::error_code error;
  const fs::path link = layout / "shared";
  for (const fs::directory_entry& blob : fs::directory_iterator(layout / "blobs/sha256", error)) {
    const fs::path inner = place.filename() / blob.path().lexically_relative(layout);
    for (const fs::directory_entry& other : fs::directory_iterator(folder_, error)) {
      fs::create_hard_link(other.path() / inner, link, error);
      if (error) continue;
      fs::rename(link, blob, error);
      break;
    }
  }
  fs::remove_all(place, error);
  fs::rename(layout, place, error);
  // Another process may have built the same meanwhile.
  if (!error || fs::exists(place)) return absl::OkStatus();
  return absl::InternalError("cannot store the image: " + error.message());
}

absl::StatusOr<int> ImageCache::Trim(Client& client, absl::Time used_before) {
  v1::ListEvalsRequest request;
  request.set_limit(kMostListedEvals);
  ASSIGN_OR_RETURN(const v1::ListEvalsResponse listed, client.Call(rpc::kListEvals, request));
  if (std::ranges::count(listed.evals(), v1::Eval::STATE_RUNNING, &v1::Eval::state) > 0) return 0;
  int removed = 0;
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) {
    std::multimap<absl::Time, fs::path, std::greater<>> newest_first;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
      struct stat info{};
      lstat(entry.path().c_str(), &info);
      newest_first.emplace(
          used_.contains(entry) ? absl::InfiniteFuture() : absl::TimeFromTimespec(info.st_mtim),
          entry);
    }
    std::set<ino_t> counted;
    int64_t bytes = 0;
    for (const auto& [used_at, entry] : newest_first) {
      bytes += NewBytesIn(entry, counted);
      if (used_.contains(entry) || (bytes <= max_bytes_ && used_at >= used_before)) continue;
      fs::remove_all(entry, ignored);
      ++removed;
    }
  }
  // Also after a failed attempt, which gave up the shared lock.
  flock(lock_.get(), LOCK_SH);
  return removed;
}

}  // namespace fixrunner::cli
