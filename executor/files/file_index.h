#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "executor/files/folder.h"
#include "fixrunner/v1/executor.pb.h"

namespace fixrunner::executor {

// The files and symlinks that the top layer holds or hides at one moment. It costs nothing for what
// lies only in lower layers. Writes are told by inode and ctime, which no command can put back.
// A folder that is replaced by an exact copy is not seen, as one that is moved and moved back is
// not.
class FileIndex {
 public:
  static absl::StatusOr<FileIndex> Scan(const Layers& layers, const std::string& area);

  // In path order.
  std::vector<v1::FileChange> ChangesSince(const FileIndex& earlier) const;

  // Makes this index agree with `later` on one path.
  void Adopt(const std::string& path, const FileIndex& later);

  // Waits until a write would get a later ctime than any here: at most one tick of the kernel.
  void AwaitNextTick() const;

 private:
  struct State {
    // False: it hides a lower layer's file.
    bool present = false;
    bool in_lower_layer = false;
    uint64_t inode = 0;
    int64_t ctime_ns = 0;

    bool operator==(const State&) const = default;
  };

  absl::Status AddFolder(const Folder& now, const Folder& lower, const std::string& prefix);
  absl::Status AddName(const Folder& now, const Folder& lower, const std::string& prefix,
                       const std::string& name);

  std::map<std::string, State> states_;
};

}  // namespace fixrunner::executor
