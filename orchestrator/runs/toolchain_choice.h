#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "orchestrator/executors/lease.h"
#include "orchestrator/store/run_store.h"

namespace fixrunner::orchestrator {

// Where the images of SWE-bench rows have their repositories.
inline constexpr char kTestbed[] = "/testbed";

// What the task's commands need on `tree`. Its own versions replace the repository's.
v1::ChooseToolchainsRequest ToolchainsNeeded(const Task& task, const Tree& tree);

struct RunToolchains {
  v1::ToolchainChoice choice;
  // Keeps those that were fetched.
  Lease lease;
};

// FAILED_PRECONDITION says why a request for an image was answered with none.
absl::Status CheckHasImage(const v1::ToolchainChoice& choice, const Executor& executor);

bool AreSameToolchains(const v1::ToolchainChoice& one, const v1::ToolchainChoice& other);

// Has the executor choose, and records the downloads, the choice and its warnings in the run.
// FAILED_PRECONDITION: it is of an earlier release, which would ignore a pin or the directory, or
// the image cannot be had.
absl::StatusOr<RunToolchains> ChooseToolchains(const v1::ChooseToolchainsRequest& request,
                                               const v1::RunRequest& run, Executor& executor,
                                               RunStore& store, const std::string& run_id,
                                               std::stop_token stop);

}  // namespace fixrunner::orchestrator
