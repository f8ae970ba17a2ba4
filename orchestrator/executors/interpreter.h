#pragma once

#include <memory>
#include <stop_token>

#include "absl/status/statusor.h"
#include "fixrunner/v1/interpreter.pb.h"

namespace fixrunner::orchestrator {

// The executor's Interpreter service without gRPC; interpreter.proto has each call's contract. Safe
// to call from any thread.
//   UNAVAILABLE  no executor answers, or contact was lost.
//   CANCELLED    `stop` was requested.
class Interpreter {
 public:
  virtual ~Interpreter() = default;
  // It also has the workers started.
  virtual absl::StatusOr<v1::InterpreterOffer> Describe(std::stop_token stop) = 0;
  virtual absl::StatusOr<v1::RunProgramResponse> Run(const v1::RunProgramRequest& request,
                                                     std::stop_token stop) = 0;
};

class ExecutorPool;

// Each call goes to the least busy executor.
std::unique_ptr<Interpreter> MakeInterpreter(ExecutorPool& pool);

}  // namespace fixrunner::orchestrator
