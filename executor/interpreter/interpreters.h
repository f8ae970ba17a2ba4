#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "absl/status/statusor.h"
#include "common/settings.h"
#include "executor/interpreter/bundler.h"
#include "executor/interpreter/fetcher.h"
#include "executor/interpreter/operator_wheels.h"
#include "executor/interpreter/worker_pool.h"

namespace fixrunner::executor {

// The calls of interpreter.proto, which has their contracts. It costs nothing until it is used.
// Safe to call from any thread.
class Interpreters {
 public:
  // `folder` is what runtime/CMakeLists.txt builds. The backend must outlive the result.
  // INVALID_ARGUMENT: INTERPRETER_ALLOWED_HOSTS is malformed.
  static absl::StatusOr<std::unique_ptr<Interpreters>> Create(const Settings& settings,
                                                              Backend& backend,
                                                              const std::filesystem::path& folder,
                                                              Network network = {});

  absl::StatusOr<v1::InterpreterOffer> Describe(const v1::DescribeInterpretersRequest& request,
                                                const std::function<bool()>& cancelled);
  absl::StatusOr<v1::RunProgramResponse> Run(const v1::RunProgramRequest& request,
                                             const std::function<bool()>& cancelled);

 private:
  Interpreters(const Settings& settings, Backend& backend, const std::filesystem::path& folder,
               Fetcher fetcher);

  absl::Status CheckInstalled() const;
  absl::Status Execute(const v1::RunProgramRequest& request, const std::function<bool()>& cancelled,
                       v1::RunProgramResponse& response);

  const WorkerOptions options_;
  const bool has_store_;
  const Fetcher fetcher_;
  Bundler bundler_;
  OperatorWheels wheels_;
  WorkerPool python_;
  WorkerPool javascript_;
};

}  // namespace fixrunner::executor
