#pragma once

#include <functional>
#include <string>

#include "orchestrator/ecosystems/report_builder.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// What a report says of where a test lies. Any of it may be empty.
struct JunitPlace {
  absl::string_view file;
  absl::string_view classname;
  absl::string_view suite;
};
// Gives a path of the tree, or nothing.
using JunitFileFinder = std::function<absl::string_view(const JunitPlace&)>;

// Adds the tests of one report, with ids `classname::name`. False for the other XML files that lie
// among reports.
bool ReadJunitXml(const std::string& path, const File& file, const JunitFileFinder& file_of,
                  ReportBuilder& report);

}  // namespace fixrunner::orchestrator
