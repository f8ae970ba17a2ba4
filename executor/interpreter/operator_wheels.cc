#include "executor/interpreter/operator_wheels.h"

#include <chrono>

#include "common/files.h"
#include "common/ids.h"
#include "common/status.h"
#include "executor/interpreter/worker_process.h"
#include "executor/interpreter/workspace_steps.h"

namespace fixrunner::executor {
namespace {

constexpr int64_t kMaxContentsBytes = 1 << 20;
// Less than a caller waits for an answer.
constexpr int kInstallMinutes = 8;

}  // namespace

absl::StatusOr<const PythonInstallation*> OperatorWheels::Install(
    const std::function<bool()>& cancelled) {
  std::unique_lock turn(installing_, std::defer_lock);
  while (!turn.try_lock_for(std::chrono::milliseconds(50))) {
    if (cancelled()) return absl::CancelledError("the program was cancelled");
  }
  if (installed_) return &*installed_;
  ASSIGN_OR_RETURN(std::string shipped, ReadFile(folder_ / "python/contents.json"));
  if (requirements_.empty()) return &installed_.emplace(PythonInstallation{nullptr, shipped});
  absl::StatusOr<PythonInstallation> built = FindOrBuild(shipped, cancelled);
  if (built.ok()) return &installed_.emplace(*std::move(built));
  if (absl::IsCancelled(built.status())) return built.status();
  return FailedPrecondition("cannot install the wheels of INTERPRETER_REQUIREMENTS: ",
                            built.status().message());
}

absl::StatusOr<PythonInstallation> OperatorWheels::FindOrBuild(
    const std::string& shipped_contents, const std::function<bool()>& cancelled) {
  ASSIGN_OR_RETURN(const std::string requirements, ReadFile(requirements_));
  v1::LeaseSnapshotRequest wanted;
  *wanted.mutable_placement() = WorkerPlacement();
  wanted.set_key(Digest().Add("wheels").Add(shipped_contents).Add(requirements).Hex());
  ASSIGN_OR_RETURN(SnapshotHold snapshot, backend_.Find(wanted, {}));
  if (snapshot == nullptr) {
    ASSIGN_OR_RETURN(snapshot, Build(requirements, wanted.key(), cancelled));
  }
  ASSIGN_OR_RETURN(const auto fork, backend_.Create(WorkerPlacement(), snapshot, {}));
  ASSIGN_OR_RETURN(std::string contents,
                   ReadBack(*fork, "python/contents.json", kMaxContentsBytes));
  return PythonInstallation{std::move(snapshot), std::move(contents)};
}

absl::StatusOr<SnapshotHold> OperatorWheels::Build(const std::string& requirements,
                                                   const std::string& key,
                                                   const std::function<bool()>& cancelled) {
  ASSIGN_OR_RETURN(const auto workspace, backend_.Create(WorkerPlacement(), nullptr, {}));
  std::vector<std::filesystem::path> parts = {"add_wheels.mjs"};
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder_ / "python", error)) {
    parts.push_back("python" / entry.path().filename());
  }
  for (const std::filesystem::path& part : parts) {
    ASSIGN_OR_RETURN(std::string content, ReadFile(folder_ / part));
    RETURN_IF_ERROR(PutFile(*workspace, part, std::move(content)));
  }
  RETURN_IF_ERROR(PutFile(*workspace, "requirements.txt", requirements));
  RETURN_IF_ERROR(
      RunStep(*workspace,
              {.argv = {"node", kNodeStackOption, "add_wheels.mjs", "requirements.txt", "python"},
               .install_network = true,
               .minutes = kInstallMinutes},
              cancelled));
  v1::SnapshotRequest request;
  request.set_key(key);
  return workspace->Freeze(request);
}

}  // namespace fixrunner::executor
