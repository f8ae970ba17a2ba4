#pragma once

#include <memory>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/framework.h"
#include "orchestrator/ecosystems/glob.h"

namespace fixrunner::orchestrator {

struct SiftedChange {
  Change kept;
  // The paths whose edits were dropped, in whole or in part.
  std::vector<std::string> set_aside;
};

// What a file is to the tests. The last three are those of SettingsGlobs.
enum class Role { kSource, kTest, kDependencies, kRunner, kHooks };

// The paths that a patch may not change, because they decide which tests run and what they expect.
class Protection {
 public:
  // `request` gives `protect`, `allow` and `directory`. The project must outlive this.
  Protection(const Project& project, const v1::RunRequest& request, const TestReport& baseline);

  // Whether the whole file is protected.
  bool Covers(absl::string_view path) const;
  SiftedChange Sift(const Change& change) const;
  // kSource, unless the file is protected or would be but for `allow`.
  Role RoleOf(absl::string_view path) const;
  // Whether `allow` names it.
  bool Allows(absl::string_view path) const { return Matches(allowed_, path); }
  // `patched`, with the tests inside it as the project has them.
  std::optional<File> WithOwnInlineTests(const std::string& path,
                                         const std::optional<File>& patched) const;

 private:
  // The frameworks' rules, for one folder taken as the root.
  struct Scope;

  // Those that decide on the path, each with the path as it sees it.
  std::vector<std::pair<const Scope*, absl::string_view>> ScopesOf(absl::string_view path) const;
  // Users' globs count from the source's root and from the directory.
  bool Matches(const GlobSet& globs, absl::string_view path) const;
  bool HasInlineTests(absl::string_view path, const File& file) const;
  void ProtectLinkTargets();
  bool WouldDisplaceProtected(const std::string& path) const;
  bool CoversUnlessAllowed(absl::string_view path) const;

  const Project& project_;
  const std::string directory_;
  // The whole source's, and those of the layout's folders below it, from the outside in.
  std::vector<std::shared_ptr<const Scope>> scopes_;
  // The project's root. The whole source's scope has no say inside it.
  std::string root_;
  GlobSet found_;
  GlobSet protected_;
  GlobSet allowed_;
};

}  // namespace fixrunner::orchestrator
