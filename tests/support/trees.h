#pragma once

#include <filesystem>
#include <ostream>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "orchestrator/trees/tree.h"
#include "tests/support/scratch.h"

namespace fixrunner::orchestrator {

inline void PrintTo(const File& file, std::ostream* out) {
  *out << v1::FileKind_Name(file.kind()) << " \"" << absl::CEscape(file.content()) << '"';
}

inline File Executable(std::string content) {
  return File(std::move(content), v1::FILE_KIND_EXECUTABLE);
}
inline File Symlink(std::string target) { return File(std::move(target), v1::FILE_KIND_SYMLINK); }

// Of regular files, by path and content.
inline Tree TreeOf(std::initializer_list<std::pair<std::string, std::string>> files) {
  Tree tree;
  for (const auto& [path, content] : files) tree.emplace(path, File(content));
  return tree;
}

// Makes the folder hold the tree and nothing else, apart from its .git.
inline void CheckOut(const Tree& tree, const Scratch& folder) {
  namespace fs = std::filesystem;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
    if (entry.path().filename() != ".git") fs::remove_all(entry.path());
  }
  for (const auto& [path, file] : tree) {
    if (file.kind() == v1::FILE_KIND_SYMLINK) {
      fs::create_directories((folder.path() / path).parent_path());
      fs::create_symlink(std::string(file.content()), folder.path() / path);
    } else {
      folder.Write(path, file.content(), file.kind() == v1::FILE_KIND_EXECUTABLE ? 0755 : 0644);
    }
  }
}

}  // namespace fixrunner::orchestrator
