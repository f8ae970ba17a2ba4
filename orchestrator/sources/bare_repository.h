#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/subprocess.h"
#include "orchestrator/sources/git_remote.h"
#include "orchestrator/sources/git_source.h"

namespace fixrunner::orchestrator {

// A temporary repository that fetches from one remote. With no checkout, none of the source's
// filters or hooks has any effect. Every call fails as FetchGit says once a limit is passed.
class BareRepository {
 public:
  // It makes a folder in `downloads`, all of which counts against the limit on a download's size.
  // `options` must outlive it.
  static absl::StatusOr<BareRepository> Create(const std::string& url,
                                               const std::filesystem::path& downloads,
                                               const GitOptions& options, absl::Time deadline);

  absl::StatusOr<ToolResult> Git(const std::vector<std::string>& arguments, std::string input = "",
                                 size_t max_output = SIZE_MAX) const;
  // INTERNAL: git failed.
  absl::StatusOr<std::string> Output(const std::vector<std::string>& arguments,
                                     std::string input = "", size_t max_output = SIZE_MAX) const;

  // These two call the remote, which is named `origin`. NOT_FOUND: git failed, with its reason.
  absl::Status Fetch(std::vector<std::string> arguments) const;
  absl::StatusOr<std::string> ListRemote(std::vector<std::string> flags,
                                         const std::vector<std::string>& patterns = {}) const;

 private:
  BareRepository(GitRemote remote, std::filesystem::path folder, const GitOptions& options,
                 absl::Time deadline);
  absl::Status KeepGoing() const;
  absl::Status CheckThatGitCanPin() const;

  GitRemote remote_;
  std::filesystem::path folder_;
  const GitOptions& options_;
  absl::Time deadline_;
};

}  // namespace fixrunner::orchestrator
