#include "orchestrator/engines/env_files.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "common/left_out.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {

Change RemovalOfEnvFiles(const Tree& tree) {
  Change removal;
  for (const auto& [path, file] : tree) {
    if (IsEnvFile(path)) removal.emplace(path, std::nullopt);
  }
  return removal;
}

Secrets SecretsOfEnvFiles(const Tree& tree) {
  // A value is in one of three kinds of quotes, which may span lines, or runs up to a comment.
  static const LazyRE2 kAssignment = {
      R"re((?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^\s#]\S*(?:[ \t]+[^\s#]\S*)*)))re",
      RE2::Latin1};
  Secrets secrets;
  for (const auto& [path, removed] : RemovalOfEnvFiles(tree)) {
    for (const Captures& match : EveryMatch(TextOf(tree, path), *kAssignment)) {
      secrets.Add(match[1], std::string(absl::StripAsciiWhitespace(match[0])));
      for (size_t group = 2; group < match.size(); ++group) {
        for (const absl::string_view line : absl::StrSplit(match[group], '\n')) {
          secrets.Add(match[1], std::string(line));
        }
      }
    }
  }
  return secrets;
}

}  // namespace fixrunner::orchestrator
