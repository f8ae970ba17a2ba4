#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "common/git_revision.h"
#include "common/local_repository.h"
#include "fixrunner/v1/workspace.pb.h"

namespace fixrunner {

struct CommitListing {
  std::vector<std::string> files;
  // The commit of each, by path.
  std::map<std::string, std::string> submodules;
};

// A file as a commit has it, with the line ends that it would have in the folder.
struct OldFile {
  v1::FileChunk chunk;
  // Git no longer tracks it.
  bool deleted = false;
  // A checkout would have passed it through a filter, such as that of Git LFS.
  bool filtered = false;
};

// A folder at or below the top of a git work tree, to be compared with commits. Paths start at the
// folder. Nothing is written to the repository, and no program that its settings name is run.
class WorkTree {
 public:
  // INVALID_ARGUMENT: no repository tracks the folder.
  static absl::StatusOr<WorkTree> Open(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const { return folder_; }
  // It must not outlive this.
  GitRunner Runner() const;

  absl::StatusOr<CommitListing> List(const std::string& commit) const;
  // The commit's files that the folder lacks or has in another state, those of submodules aside.
  // OUT_OF_RANGE: they hold more than `max_bytes`. INVALID_ARGUMENT: the clone lacks one.
  absl::StatusOr<std::vector<OldFile>> FilesThatDiffer(const std::string& commit,
                                                       size_t max_bytes) const;

 private:
  struct Difference;

  WorkTree(LocalRepository repository, std::filesystem::path folder)
      : repository_(std::move(repository)), folder_(std::move(folder)) {}
  absl::StatusOr<std::string> Output(ToolCall call) const;
  absl::Status ReadSettings();
  absl::StatusOr<std::vector<Difference>> Differences(const std::string& commit,
                                                      bool trust_times) const;
  absl::Status ReadAttributes(std::vector<Difference>& differences) const;

  LocalRepository repository_;
  std::filesystem::path folder_;
  // The names of the filters that its settings define.
  std::set<std::string> filters_;
  bool converts_line_ends_ = false;
};

}  // namespace fixrunner
