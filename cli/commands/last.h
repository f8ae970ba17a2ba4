#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "api/client/client.h"

namespace fixrunner::cli {

enum class IdOf { kRun, kEvaluation, kEither };

// The newest one's id for `last`, and any other as it is. For kEither, a run of an evaluation
// stands for that evaluation. NOT_FOUND: there is none yet.
absl::StatusOr<std::string> ResolveId(Client& client, const std::string& id, IdOf kind);

}  // namespace fixrunner::cli
