#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "api/client/client.h"
#include "fixrunner/v1/harbor.pb.h"

// The files in a Harbor task's folder.

namespace fixrunner::cli {

// A small text file of the task, with no byte order mark and with Unix's line ends.
// INVALID_ARGUMENT: it is absent, too large, or not UTF-8.
absl::StatusOr<std::string> ReadTaskText(const std::filesystem::path& task,
                                         const std::string& name);

// Of the names, modes and contents of all that is in it. Links are not followed.
absl::StatusOr<std::string> DigestOfFolder(const std::filesystem::path& folder);

// INVALID_ARGUMENT: among the files that a run gets, a link is broken or leads out of the task.
absl::Status CheckTaskLinks(const std::filesystem::path& task, const v1::HarborTask& harbor);

// Uploads those files, each link as what it leads to.
absl::StatusOr<v1::UploadSourceResponse> UploadTaskFiles(const std::filesystem::path& task,
                                                         const v1::HarborTask& harbor,
                                                         Client& client);

}  // namespace fixrunner::cli
