// How a draft gets its files: the source, and a check's two sides.

#include "absl/strings/str_join.h"
#include "api/rules/revision.h"
#include "api/sides/folder_base.h"
#include "common/folder_listing.h"
#include "common/left_out.h"
#include "common/status.h"
#include "orchestrator/intake/draft.h"
#include "orchestrator/intake/sides.h"
#include "orchestrator/sources/folder_source.h"
#include "orchestrator/sources/git_source.h"

namespace fixrunner::orchestrator {
namespace {

absl::Status AddNeighbour(v1::GitSource source, GitOptions options, const Tree& tree, Task& task) {
  // Each run stores the files that differ.
  constexpr size_t kMaxBytes = 8 << 20;
  if (source.install_ref().empty()) return absl::OkStatus();
  source.set_ref(source.install_ref());
  options.find_revision = false;
  const absl::StatusOr<FetchedCommit> neighbour = FetchGit(source, options);
  if (!neighbour.ok()) return WithContext(neighbour.status(), "installRef");
  const Change change = ChangeBetween(tree, neighbour->tree);
  size_t bytes = 0;
  for (const auto& [path, file] : change) bytes += file ? file->content().size() : 0;
  task.set_shares_install(bytes <= kMaxBytes);
  if (task.shares_install()) *task.mutable_install_files() = ChunksOf(change);
  return absl::OkStatus();
}

}  // namespace

absl::Status Intake::LoadSource(Draft& draft, const v1::Source& source, const Policy& policy,
                                const StillWanted& still_wanted) {
  if (source.has_fixture_id()) {
    ASSIGN_OR_RETURN(draft.fixture, fixtures_.Load(source.fixture_id()));
    draft.tree = draft.fixture->tree;
  } else if (source.has_upload_id()) {
    ASSIGN_OR_RETURN(const Upload upload, store_.GetUpload(source.upload_id()));
    ASSIGN_OR_RETURN(draft.tree, trees_.Get(upload.tree_id));
    draft.job.run.set_upload_name(upload.name);
    draft.job.task.set_source_warning(upload.warning);
  } else if (source.has_local_path()) {
    if (!policy.allow_local_paths) {
      return absl::PermissionDeniedError(
          "local paths are switched off; ALLOW_CUSTOM_REPO_PATHS=true allows them");
    }
    std::vector<std::string> left_out;
    ASSIGN_OR_RETURN(draft.tree,
                     ReadFolder(source.local_path(), policy.limits, trees_.scratch(), &left_out));
    draft.job.task.set_source_warning(DescribeLeftOut(left_out));
    SetDefaultRevision(DescribeFolder(source.local_path()), draft.request());
  } else {
    const absl::Status fetched = LoadGitSource(draft, source.git(), policy, still_wanted);
    const bool is_usage = absl::IsNotFound(fetched) || absl::IsDeadlineExceeded(fetched);
    return is_usage ? Invalid(fetched.message()) : fetched;
  }
  return absl::OkStatus();
}

absl::Status Intake::LoadGitSource(Draft& draft, const v1::GitSource& source, const Policy& policy,
                                   const StillWanted& still_wanted) {
  const GitOptions options{.address_rule = policy.address_rule,
                           .limits = policy.limits,
                           .scratch = trees_.scratch(),
                           .timeout = absl::Seconds(policy.default_timeouts.install()),
                           .keep_going = still_wanted,
                           .find_revision = !draft.request().has_revision()};
  const v1::RunRequest& request = draft.request();
  FetchedCommit fetched;
  if (request.has_check() && !request.check().has_given_base() && !HasChange(request)) {
    ASSIGN_OR_RETURN(FetchedSides sides, FetchSides(source, request.check().base(), options));
    fetched = std::move(sides.head);
    draft.tree = std::move(sides.base);
    draft.head = std::move(fetched.tree);
    *draft.job.run.mutable_check() = sides.names;
  } else {
    ASSIGN_OR_RETURN(fetched, FetchGit(source, options));
    draft.tree = std::move(fetched.tree);
  }
  SetDefaultRevision(fetched.revision, draft.request());
  draft.job.task.set_source_warning(absl::StrJoin(fetched.warnings, " "));
  return AddNeighbour(source, options, draft.tree, draft.job.task);
}

absl::Status Intake::SettleSides(Draft& draft, const v1::CheckOptions& check,
                                 const Policy& policy) {
  const v1::Source& source = draft.request().source();
  if (HasChange(draft.request())) {
    draft.head = HeadOf(draft.tree, draft.request());
    return absl::OkStatus();
  }
  const auto take_base = [&](const v1::CheckOptions::GivenBase& given) -> absl::Status {
    absl::StatusOr<Tree> base = BaseOf(draft.tree, given, policy.limits, trees_.scratch());
    if (!base.ok()) return WithContext(base.status(), "the base");
    draft.head = std::exchange(draft.tree, *std::move(base));
    return absl::OkStatus();
  };
  if (check.has_given_base()) {
    RETURN_IF_ERROR(take_base(check.given_base()));
  } else if (source.has_local_path()) {
    std::vector<std::string> paths;
    for (const auto& [path, file] : draft.tree) paths.push_back(path);
    ASSIGN_OR_RETURN(const FolderBase found,
                     FindFolderBase(source.local_path(), paths, check.base()));
    RETURN_IF_ERROR(take_base(found.given));
    *draft.job.run.mutable_check() = found.given.names();
    WarnOfSource(draft.job.task, absl::StrJoin(found.warnings, " "));
  } else if (!source.has_git()) {
    return Invalid(source.has_fixture_id() ? "a fixture" : "a zip or an upload",
                   " has no history to take a base from. Give the change with --patch or as "
                   "`patch`, or check a git repository");
  }
  const Change change = ChangeBetween(draft.tree, *draft.head);
  RETURN_IF_ERROR(CheckSize(change));
  *draft.job.task.mutable_head_files() = ChunksOf(change);
  return absl::OkStatus();
}

}  // namespace fixrunner::orchestrator
