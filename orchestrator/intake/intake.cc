#include "orchestrator/intake/intake.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/rules/run_request.h"
#include "common/http/url.h"
#include "common/ids.h"
#include "common/status.h"
#include "orchestrator/engines/engine.h"
#include "orchestrator/engines/env_files.h"
#include "orchestrator/intake/draft.h"
#include "orchestrator/sources/git_source.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int kDefaultMaxAttempts = 3;
constexpr size_t kMaxKeyBytes = 255;

absl::Status CheckFields(const v1::StartRunRequest& request) {
  if (request.idempotency_key().size() > kMaxKeyBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("the idempotency key is longer than ", kMaxKeyBytes, " bytes"));
  }
  const std::vector<FieldProblem> problems = FindProblems(request.run());
  if (problems.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrJoin(
      problems, "; ", [](std::string* out, const FieldProblem& one) { *out += one.message; }));
}

v1::Engine DefaultEngine(const v1::RunRequest& request, const RequestDefaults& defaults) {
  if (request.has_check() || HasChange(request)) return v1::ENGINE_PATCH;
  if (request.has_agent()) return v1::ENGINE_AGENT;
  if (!request.model().empty() || !request.issue().empty() || request.candidates() > 1) {
    return v1::ENGINE_MODEL;
  }
  if (request.source().has_fixture_id()) return v1::ENGINE_REFERENCE;
  return defaults.model.empty() ? v1::ENGINE_NONE : v1::ENGINE_MODEL;
}

v1::StartRunResponse Started(const std::string& id,
                             const std::vector<std::string>& from_file = {}) {
  v1::StartRunResponse response;
  response.set_run_id(id);
  response.mutable_from_project_file()->Assign(from_file.begin(), from_file.end());
  return response;
}

// Those of a check whose change is not a patch are known only once its source is read.
void NameSides(const v1::RunRequest& request, v1::Sides& names) {
  const std::string& patch = request.patch_name();
  names = request.check().given_base().names();
  if (names.base().empty()) names.set_base(HasChange(request) ? "the source" : "the base");
  if (!names.head().empty()) return;
  names.set_head(HasChange(request) ? "the source with " + (patch.empty() ? "the patch" : patch)
                                    : "the source");
}

}  // namespace

v1::RunRequest Intake::WithDefaults(const v1::RunRequest& given) const {
  v1::RunRequest request;
  request.set_max_attempts(kDefaultMaxAttempts);
  request.set_run_build_after_tests_pass(true);
  request.set_runner(defaults_.runner);
  request.set_engine(DefaultEngine(given, defaults_));
  request.set_cache(true);
  request.set_confirm(1);
  request.MergeFrom(given);
  if (request.has_check()) request.set_max_attempts(kDefaultMaxAttempts);
  if (request.engine() == v1::ENGINE_MODEL && request.model().empty())
    request.set_model(defaults_.model);
  return request;
}

absl::StatusOr<v1::StartRunResponse> Intake::AcceptRun(const v1::StartRunRequest& request,
                                                       const Policy& policy,
                                                       const StillWanted& still_wanted) {
  absl::StatusOr<v1::StartRunResponse> started = Admit(request, policy, still_wanted);
  // Whatever fails to go here goes with the next `fixrunner gc`.
  if (request.single_use_upload()) {
    const std::string& id = request.run().source().upload_id();
    const absl::StatusOr<Upload> upload = store_.GetUpload(id);
    store_.DeleteUpload(id).IgnoreError();
    if (upload.ok() && !started.ok())
      trees_.RemoveUnused(TreesInUse(), upload->tree_id).IgnoreError();
  }
  TrimUnusedTrees();
  return started;
}

absl::StatusOr<v1::StartRunResponse> Intake::Admit(const v1::StartRunRequest& request,
                                                   const Policy& policy,
                                                   const StillWanted& still_wanted) {
  RETURN_IF_ERROR(CheckFields(request));
  const v1::Source& source = request.run().source();
  v1::RunRequest completed = WithDefaults(request.run());
  if (source.has_git()) {
    completed.mutable_source()->mutable_git()->set_url(WithoutCredentials(source.git().url()));
  }
  const Idempotency idempotency{request.idempotency_key(), DigestOf(completed)};
  Draft draft(std::move(completed));
  Job& job = draft.job;
  job.run.set_id(NewUuid());
  const v1::CheckOptions& check = request.run().check();
  if (request.run().has_check()) NameSides(request.run(), *job.run.mutable_check());
  ASSIGN_OR_RETURN(const std::optional<std::string> earlier, store_.FindRepeated(idempotency));
  if (earlier) return Started(*earlier);
  if (policy.note_work) RETURN_IF_ERROR(policy.note_work(job.run.id()));
  RETURN_IF_ERROR(CheckAvailable(job, policy));

  const absl::Status loaded = LoadSource(draft, source, policy, still_wanted);
  const bool is_missing = absl::IsNotFound(loaded) && !source.has_fixture_id();
  if (!is_missing || !request.record_missing_source()) RETURN_IF_ERROR(loaded);
  if (is_missing) {
    RETURN_IF_ERROR(policy.Apply(draft.request()));
    job.task.set_source_problem(absl::StrCat("The source cannot be read: ", loaded.message()));
    ASSIGN_OR_RETURN(const std::string id,
                     store_.Enqueue(job, idempotency, policy.max_queued_runs));
    return Started(id, draft.from_project_file);
  }

  if (job.run.has_check()) RETURN_IF_ERROR(SettleSides(draft, check, policy));
  RETURN_IF_ERROR(Complete(draft, policy));
  RETURN_IF_ERROR(still_wanted());
  ASSIGN_OR_RETURN(const auto tree_id, PutPinned(draft.tree));
  job.task.set_tree_id(*tree_id);
  ASSIGN_OR_RETURN(const std::string id, store_.Enqueue(job, idempotency, policy.max_queued_runs));
  // Only the client could send its base again, so that is kept as an upload is, for RepeatRun.
  if (check.has_given_base() && !request.single_use_upload() && id == job.run.id()) {
    store_.AddUpload({.id = id, .tree_id = *tree_id}).IgnoreError();
  }
  return Started(id, draft.from_project_file);
}

absl::Status Intake::Vet(const v1::RunRequest& request, const Policy& policy,
                         const JobExtras& extras) {
  Draft draft(WithDefaults(request));
  RETURN_IF_ERROR(CheckAvailable(draft.job, policy));
  if (!request.source().has_git()) {
    RETURN_IF_ERROR(LoadSource(draft, request.source(), policy, {}));
    return Complete(draft, policy, extras);
  }
  if (WithoutCredentials(request.source().git().url()) != request.source().git().url()) {
    return absl::InvalidArgumentError(
        "the git URL has a login in it, which would be stored; use a git credential helper");
  }
  return policy.Apply(draft.request());
}

absl::StatusOr<PreparedJob> Intake::Prepare(const v1::RunRequest& request, const Policy& policy,
                                            const StillWanted& still_wanted,
                                            const JobExtras& extras) {
  Draft draft(WithDefaults(request));
  RETURN_IF_ERROR(CheckAvailable(draft.job, policy));
  if (extras.source) {
    draft.tree = *extras.source;
  } else {
    RETURN_IF_ERROR(LoadSource(draft, request.source(), policy, still_wanted));
  }
  if (extras.without_env_files) draft.tree = WithChange(draft.tree, RemovalOfEnvFiles(draft.tree));
  RETURN_IF_ERROR(Complete(draft, policy, extras));
  ASSIGN_OR_RETURN(auto tree_id, PutPinned(draft.tree));
  draft.job.task.set_tree_id(*tree_id);
  return PreparedJob{std::move(draft.job), std::move(tree_id)};
}

absl::StatusOr<Tree> Intake::ReadSource(const v1::Source& source, const Policy& policy,
                                        const StillWanted& still_wanted) {
  Draft draft{v1::RunRequest()};
  RETURN_IF_ERROR(LoadSource(draft, source, policy, still_wanted));
  return std::move(draft.tree);
}

absl::StatusOr<SidesOfCheck> Intake::ReadSides(const v1::RunRequest& request, const Policy& policy,
                                               const StillWanted& still_wanted) {
  v1::StartRunRequest start;
  *start.mutable_run() = request;
  RETURN_IF_ERROR(CheckFields(start));
  if (!request.has_check()) return Invalid("check must be set");
  Draft draft(WithDefaults(request));
  RETURN_IF_ERROR(LoadSource(draft, request.source(), policy, still_wanted));
  RETURN_IF_ERROR(SettleSides(draft, request.check(), policy));
  if (!draft.head) return Invalid("the patch does not apply");
  RETURN_IF_ERROR(Complete(draft, policy));
  return SidesOfCheck{std::move(draft.job.task), std::move(draft.tree), *std::move(draft.head)};
}

}  // namespace fixrunner::orchestrator
