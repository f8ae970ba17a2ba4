#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/files.h"

// Steps through folders that a command has had its way with. Each takes one name in an open folder
// and follows no symlink, so none can be led outside, even while the command runs.

namespace fixrunner::executor {

// How deep folders may nest in a workspace. Removal alone goes to any depth.
inline constexpr int kMaxFolderDepth = 256;

using KeepGoing = std::function<bool()>;

// Gives the owner `rights` (S_IRUSR and so on) first, if they are lacking.
absl::StatusOr<UniqueFd> OpenFolderAt(int parent, const std::string& name, unsigned rights);

// For reading, whatever its mode. The caller has seen that it is a regular file.
absl::StatusOr<UniqueFd> OpenFileAt(int parent, const std::string& name);

// In no order.
absl::StatusOr<std::vector<std::string>> NamesIn(int folder);

// Removes a file of any kind, or a folder with all in it. One that is absent is no error.
// CANCELLED: `keep_going` said no.
absl::Status RemoveAt(int parent, const std::string& name, const KeepGoing& keep_going = nullptr);

// What a file of this size counts for: whole blocks, and at least one, as inodes run out too.
int64_t Footprint(int64_t bytes);

enum class LockedFolders { kSkip, kUnlock };

// The footprint of all under `folder`, which may be changing. A file counts once however many names
// it has. OUT_OF_RANGE: it nests too deep. CANCELLED: `keep_going` said no.
absl::StatusOr<int64_t> MeasureFolder(const std::filesystem::path& folder, LockedFolders locked,
                                      const KeepGoing& keep_going = nullptr);

// The OUT_OF_RANGE for going past kMaxFolderDepth.
absl::Status NestedTooDeep();

}  // namespace fixrunner::executor
