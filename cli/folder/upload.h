#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/client/client.h"
#include "cli/folder/fingerprint.h"

namespace fixrunner::cli {

// Sends these files of the folder, and stops early if the stream breaks. A file that has gone since
// it was listed is left out. `sent`, unless it is null, gets the fingerprints of what was sent.
// FAILED_PRECONDITION: a file cannot be read.
absl::Status SendFiles(const std::filesystem::path& folder, const std::vector<std::string>& paths,
                       const Client::UploadWriter& write, Fingerprints* sent);

absl::Status SendZip(const std::filesystem::path& zip, const Client::UploadWriter& write);

}  // namespace fixrunner::cli
