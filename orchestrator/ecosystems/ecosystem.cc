#include "orchestrator/ecosystems/ecosystem.h"

#include <re2/re2.h>

#include "absl/strings/strip.h"

namespace fixrunner::orchestrator {

absl::string_view TextOf(const Tree& tree, absl::string_view path) {
  const File* file = FindFile(tree, path);
  return file == nullptr ? "" : absl::StripPrefix(file->content(), "\xEF\xBB\xBF");
}

absl::string_view BaseName(absl::string_view path) { return path.substr(path.rfind('/') + 1); }

bool Mentions(absl::string_view text, const char* pattern) {
  return RE2::PartialMatch({text.data(), text.size()}, RE2(pattern, RE2::Latin1));
}

Tree FilesMatching(const Tree& tree, const char* pattern) {
  const RE2 expression(pattern, RE2::Latin1);
  Tree files;
  for (const auto& entry : tree) {
    if (RE2::FullMatch(entry.first, expression)) files.insert(files.end(), entry);
  }
  return files;
}

Tree StandInsFor(Tree files) {
  const File empty("");
  for (auto& [path, file] : files) file = empty;
  return files;
}

}  // namespace fixrunner::orchestrator
