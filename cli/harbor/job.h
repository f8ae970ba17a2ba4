#pragma once

#include <filesystem>

#include "api/client/client.h"
#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::cli {

// Writes an evaluation of any tasks as the Harbor job `jobs/<id>` of the folder, with a trial for
// each sample that has ended. `eval` needs its named tests.
absl::Status WriteHarborJob(const v1::Eval& eval, Client& client,
                            const std::filesystem::path& folder);

}  // namespace fixrunner::cli
