#pragma once

#include <optional>
#include <ranges>
#include <string>

#include "absl/strings/string_view.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// At any depth, in order of path. An empty `folder` is the root.
std::ranges::subrange<Tree::const_iterator> FilesUnder(const Tree& tree, absl::string_view folder);

// Whether any file lies under `path`.
bool HasFolder(const Tree& tree, absl::string_view path);

// The parent of `path`, at any height, that is a file or symlink.
std::optional<std::string> FileAbove(const Tree& tree, absl::string_view path);

// Whether a file system can hold a symlink with this target.
bool IsSymlinkTarget(absl::string_view target);

// Whether following the symlink at `path`, and those that it leads through, ever steps outside the
// tree. A link that dangles or loops inside it does not.
bool SymlinkLeavesTree(const Tree& tree, absl::string_view path);

}  // namespace fixrunner::orchestrator
