#pragma once

#include <google/protobuf/map.h>

#include <string>

#include "absl/status/statusor.h"
#include "common/settings.h"

namespace fixrunner::orchestrator {

// A Harbor task's variables. A value that is all `${NAME}` or `${NAME:-default}` is replaced from
// `granted`, which is null for a network client's task. FAILED_PRECONDITION names one that has no
// value.
absl::StatusOr<KeyValues> ExpandVariables(
    const google::protobuf::Map<std::string, std::string>& given, const KeyValues* granted);

}  // namespace fixrunner::orchestrator
