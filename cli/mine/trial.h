#pragma once

#include <stop_token>

#include "api/client/client.h"
#include "cli/commands/options.h"
#include "cli/mine/mined_folder.h"
#include "cli/view/status_line.h"

namespace fixrunner::cli {

// Evaluates the pending rows with their reference fixes, as `eval` would, or goes on with a trial
// that was begun. Settles each, and gives the outcomes. CANCELLED: it was stopped.
absl::StatusOr<std::vector<Outcome>> TryPending(MinedFolder& folder, const MineOptions& options,
                                                Client& client, const Settings& settings,
                                                StatusLine& status, const std::stop_token& stop);

}  // namespace fixrunner::cli
