#pragma once

#include <functional>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "common/ids.h"
#include "fixrunner/v1/workspace.pb.h"

namespace fixrunner::cli {

// A digest of each file's kind and content, by relative path.
using Fingerprints = std::map<std::string, std::string>;

// Gets a file's pieces in order, at least one. Returning false stops the reading.
using PieceSink = std::function<bool(v1::FileKind kind, absl::string_view piece)>;

// Reads the file or symlink that `path` names below the open folder. A symlink is not followed: its
// content is its target. NOT_FOUND: there is neither.
absl::Status ReadPieces(int folder, const std::string& path, const PieceSink& sink);

// A file's fingerprint is the digest of what ReadPieces gives.
void AddPiece(Digest& fingerprint, v1::FileKind kind, absl::string_view piece);

// Fills `buffer` unless the file ends first, and gives the part that it filled.
absl::StatusOr<absl::string_view> ReadPiece(int fd, absl::Span<char> buffer);

}  // namespace fixrunner::cli
