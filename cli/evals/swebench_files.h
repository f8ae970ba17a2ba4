#pragma once

#include <filesystem>

#include "api/client/client.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::cli {

// Writes what SWE-bench's harness reads and writes, for each sample as one of its runs: the
// predictions, each task's folder of logs, and the summary. `eval` needs its named tests.
absl::Status WriteSwebenchFiles(const v1::Eval& eval, Client& client,
                                const std::filesystem::path& folder);

}  // namespace fixrunner::cli
