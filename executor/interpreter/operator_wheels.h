#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "executor/backend/backend.h"

namespace fixrunner::executor {

struct PythonInstallation {
  // Has the interpreter's folder as `python`. Null if that is the one that we ship.
  SnapshotHold snapshot;
  // That folder's contents.json.
  std::string contents;
};

// Adds the wheels of INTERPRETER_REQUIREMENTS to a copy of the Python interpreter, in a workspace.
// The copy is kept as a snapshot, so the next executor finds it. Safe to call from any thread.
class OperatorWheels {
 public:
  // `folder` holds the interpreters. `requirements` is empty if there are none.
  OperatorWheels(Backend& backend, std::filesystem::path folder, std::filesystem::path requirements)
      : backend_(backend), folder_(std::move(folder)), requirements_(std::move(requirements)) {}

  // Reads the requirements at each call until one succeeds, and from then on gives that result.
  // FAILED_PRECONDITION: the file or a wheel is wrong. CANCELLED: `cancelled` said so.
  absl::StatusOr<const PythonInstallation*> Install(const std::function<bool()>& cancelled);

 private:
  absl::StatusOr<PythonInstallation> FindOrBuild(const std::string& shipped_contents,
                                                 const std::function<bool()>& cancelled);
  absl::StatusOr<SnapshotHold> Build(const std::string& requirements, const std::string& key,
                                     const std::function<bool()>& cancelled);

  Backend& backend_;
  const std::filesystem::path folder_;
  const std::filesystem::path requirements_;

  std::timed_mutex installing_;
  // Set once, under installing_.
  std::optional<PythonInstallation> installed_;
};

}  // namespace fixrunner::executor
