#pragma once

#include <stop_token>

#include "api/client/client.h"
#include "cli/mine/mined_folder.h"
#include "cli/view/status_line.h"

namespace fixrunner::cli {

// Writes each row that is not in the folder's harbor/ yet. One that cannot be is a warning.
absl::Status WriteHarborTasks(const MinedFolder& folder, Client& client, StatusLine& status,
                              const std::stop_token& stop);

}  // namespace fixrunner::cli
