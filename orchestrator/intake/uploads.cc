#include <fcntl.h>

#include <algorithm>
#include <climits>

#include "common/ids.h"
#include "common/left_out.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/intake/intake.h"
#include "orchestrator/sources/zip_source.h"
#include "orchestrator/trees/tree_builder.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kMaxNameBytes = 255;
constexpr size_t kMaxLeftOut = 1000;

struct Received {
  Tree tree;
  int64_t size = 0;
  std::vector<std::string> left_out;
  std::string wrapper;
};

absl::Status MixedKinds() {
  return absl::InvalidArgumentError("an upload has either a zip or files, not both");
}

// These two start with the upload's first message that has content.

absl::StatusOr<Received> ReceiveZip(v1::UploadSourceRequest& message,
                                    const Intake::UploadReader& read, const SourceLimits& limits,
                                    const std::filesystem::path& scratch) {
  ASSIGN_OR_RETURN(const TempFolder folder, TempFolder::Create(scratch));
  const std::filesystem::path path = folder.path() / "upload.zip";
  ASSIGN_OR_RETURN(const UniqueFd archive, OpenFile(path, O_WRONLY | O_CREAT));
  Received received;
  for (bool more = true; more;) {
    if (!message.files().empty()) return MixedKinds();
    received.size += std::ssize(message.zip());
    RETURN_IF_ERROR(limits.CheckArchiveBytes(received.size));
    RETURN_IF_ERROR(WriteAll(archive.get(), message.zip()));
    ASSIGN_OR_RETURN(more, read(message));
  }
  ASSIGN_OR_RETURN(received.tree,
                   ReadZip(path, limits, scratch, &received.left_out, &received.wrapper));
  return received;
}

absl::StatusOr<Received> ReceiveFiles(v1::UploadSourceRequest& message,
                                      const Intake::UploadReader& read, const SourceLimits& limits,
                                      const std::filesystem::path& scratch) {
  ASSIGN_OR_RETURN(TreeBuilder builder, TreeBuilder::Create(scratch, limits));
  Received received;
  for (bool more = true; more;) {
    if (!message.zip().empty()) return MixedKinds();
    for (const v1::FileChunk& chunk : message.files()) {
      if (chunk.kind() != v1::FILE_KIND_DELETED) {
        RETURN_IF_ERROR(builder.Add(chunk));
      } else if (received.left_out.size() < kMaxLeftOut) {
        received.left_out.push_back(chunk.path().substr(0, PATH_MAX));
      }
    }
    ASSIGN_OR_RETURN(more, read(message));
  }
  received.size = builder.bytes();
  ASSIGN_OR_RETURN(received.tree, std::move(builder).Finish());
  return received;
}

}  // namespace

absl::StatusOr<v1::UploadSourceResponse> Intake::AcceptUpload(const UploadReader& read,
                                                              const Policy& policy) {
  v1::UploadSourceResponse response;
  v1::UploadSourceRequest message;
  while (message.zip().empty() && message.files().empty()) {
    ASSIGN_OR_RETURN(const bool more, read(message));
    if (!more) return absl::InvalidArgumentError("the upload is empty");
    if (response.filename().empty()) response.set_filename(message.filename());
  }
  const auto receive = message.zip().empty() ? ReceiveFiles : ReceiveZip;
  ASSIGN_OR_RETURN(const Received received,
                   receive(message, read, policy.limits, trees_.scratch()));
  response.set_size(received.size);
  response.set_upload_id(NewUuid());

  const std::string name = ToValidUtf8(response.filename().substr(0, kMaxNameBytes));
  ASSIGN_OR_RETURN(const auto tree_id, PutPinned(received.tree));
  RETURN_IF_ERROR(store_.AddUpload({response.upload_id(), name, *tree_id,
                                    DescribeLeftOut(received.left_out), received.wrapper}));
  return response;
}

absl::StatusOr<std::shared_ptr<const std::string>> Intake::PutPinned(const Tree& tree) {
  const std::string id = TreeId(tree);
  std::unique_lock lock(pins_mutex_);
  const auto place = pinned_trees_.insert(id);
  lock.unlock();
  std::shared_ptr<const std::string> pin(&*place, [this, place](const std::string*) {
    const std::lock_guard unpinning(pins_mutex_);
    pinned_trees_.erase(place);
  });
  RETURN_IF_ERROR(trees_.Put(id, tree));
  return pin;
}

absl::StatusOr<int64_t> Intake::RemoveUnusedTrees(size_t spare) {
  // No pin comes or goes meanwhile, and one goes only after the store refers to its tree.
  const std::lock_guard lock(pins_mutex_);
  ASSIGN_OR_RETURN(const std::vector<std::string> stored, store_.TreesInUse());
  std::set<absl::string_view> in_use(stored.begin(), stored.end());
  in_use.insert(pinned_trees_.begin(), pinned_trees_.end());
  ASSIGN_OR_RETURN(std::vector<StoredTree> unused, trees_.List());
  std::erase_if(unused, [&](const StoredTree& tree) { return in_use.contains(tree.id); });
  std::ranges::sort(unused, {}, &StoredTree::stored_at);
  unused.resize(unused.size() - std::min(spare, unused.size()));
  int64_t bytes = 0;
  for (const StoredTree& tree : unused) {
    RETURN_IF_ERROR(trees_.Remove(tree.id));
    bytes += tree.bytes;
  }
  return bytes;
}

}  // namespace fixrunner::orchestrator
