#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace fixrunner::orchestrator {

// Whether the name is a table's, JSON's or plain text's.
bool NamesText(const std::string& file_name);

// Rewrites text, as spreadsheets and Windows save it, as UTF-8 with no BOM and with LF line ends.
// Gives the encoding that it was read in, or nothing if that was UTF-8.
absl::string_view MakePlainText(std::string& content);

}  // namespace fixrunner::orchestrator
