#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/workspace.pb.h"

namespace fixrunner::orchestrator {

// Immutable, and cheap to copy: copies share the content.
class File {
 public:
  explicit File(std::string content, v1::FileKind kind = v1::FILE_KIND_REGULAR);
  // `owner` keeps `content` alive.
  File(absl::string_view content, v1::FileKind kind, std::shared_ptr<const void> owner)
      : owner_(std::move(owner)), content_(content), kind_(kind) {}

  // Regular, executable or symlink.
  v1::FileKind kind() const { return kind_; }
  // Of a symlink: its target.
  absl::string_view content() const { return content_; }

  bool operator==(const File& other) const;

 private:
  std::shared_ptr<const void> owner_;
  absl::string_view content_;
  v1::FileKind kind_;
};

// Files by path. Each path passes CheckRelativePath, and none is a parent of another.
using Tree = std::map<std::string, File, std::less<>>;
// The new state of each path that differs. No value: deleted.
using Change = std::map<std::string, std::optional<File>, std::less<>>;

// Null if there is none.
const File* FindFile(const Tree& tree, absl::string_view path);
Tree WithChange(Tree tree, const Change& change);
Change ChangeBetween(const Tree& before, const Tree& after);

// With one chunk for each whole file.
google::protobuf::RepeatedPtrField<v1::FileChunk> ChunksOf(const Change& change);
Change ChangeOf(const google::protobuf::RepeatedPtrField<v1::FileChunk>& chunks);

// The content address: a SHA-256 over paths, kinds and contents, in hex.
std::string TreeId(const Tree& tree);

}  // namespace fixrunner::orchestrator
