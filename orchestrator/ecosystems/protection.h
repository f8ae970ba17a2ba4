#pragma once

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

// The paths that a patch may not change, because they decide which tests run and what they expect.
class Protection {
 public:
  // `request` gives `protect` and `allow`. The project must outlive this.
  Protection(const Project& project, const v1::RunRequest& request, const TestReport& baseline);

  // Whether the whole file is protected.
  bool Covers(absl::string_view path) const;
  SiftedChange Sift(const Change& change) const;

 private:
  void ProtectLinkTargets();
  bool WouldDisplaceProtected(const std::string& path) const;
  std::optional<File> WithOwnInlineTests(const std::string& path,
                                         const std::optional<File>& patched) const;

  const Project& project_;
  const std::vector<const Framework*> frameworks_;
  GlobSet protected_;
  GlobSet allowed_;
};

}  // namespace fixrunner::orchestrator
