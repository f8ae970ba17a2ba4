#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/git_revision.h"
#include "common/local_repository.h"

namespace fixrunner::cli {

// What git prints, less the white space at its end. FAILED_PRECONDITION: it failed, with its
// reason.
absl::StatusOr<std::string> GitOutput(const LocalRepository& repository, ToolCall call);

struct Commit {
  std::string id;
  // The first. Empty for the oldest commit that the repository has.
  std::string parent;
  absl::Time time;
  bool is_merge = false;
};

// What a commit's authors say of it.
struct Account {
  // Its own, and then those of the commits that it merges, oldest first.
  std::vector<std::string> messages;
  bool reverts = false;
  bool was_reverted = false;
};

// The first-parent history of a repository on this machine. Safe to use from any thread.
class History {
 public:
  // A `url` that is not a folder's is cloned, and the clone goes with the History.
  // INVALID_ARGUMENT: there is no such repository or ref, or no commit has a parent.
  static absl::StatusOr<History> Open(const std::string& url, const std::string& ref,
                                      const std::function<absl::Status()>& keep_going);

  // Newest first.
  const std::vector<Commit>& commits() const { return commits_; }
  // The folder that runs can fetch from, and its last part or that of the URL.
  const std::filesystem::path& folder() const { return folder_; }
  const std::string& name() const { return name_; }
  const LocalRepository& repository() const { return repository_; }
  bool is_shallow() const { return is_shallow_; }

  bool Has(const std::string& commit) const;
  absl::StatusOr<Account> AccountOf(const Commit& commit) const;
  std::optional<GitRevision> Describe(const std::string& commit) const;
  // The parent of the oldest commit from `start` on, up to the one at `index`; or, if a commit in
  // between changed one of the files, the last that did. It is never later than that one's parent.
  absl::StatusOr<std::string> OldestAlike(size_t index, absl::Time start,
                                          const std::vector<std::string>& files) const;

 private:
  History() = default;
  absl::Status Clone(const std::string& url, const std::function<absl::Status()>& keep_going);
  absl::Status List(const std::string& ref);
  absl::Status FindReverts();
  // Each commit's id and message.
  absl::StatusOr<std::vector<std::pair<std::string, std::string>>> Messages(
      std::vector<std::string> arguments) const;
  GitRunner Runner() const;

  std::optional<TempFolder> scratch_;
  std::filesystem::path folder_;
  std::string name_;
  LocalRepository repository_;
  bool is_shallow_ = false;
  std::vector<Commit> commits_;
  std::set<std::string> reverted_;
};

inline constexpr absl::string_view kHowToUnshallow =
    "Run `git fetch --unshallow`, or in GitHub Actions check out with `fetch-depth: 0`";

}  // namespace fixrunner::cli
