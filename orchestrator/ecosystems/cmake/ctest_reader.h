#pragma once

#include <memory>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// How the path of CTest's log of its last run ends.
inline constexpr absl::string_view kCtestLog = "Testing/Temporary/LastTest.log";

// Reads the line that CTest prints for each test, which is the same in every version and however
// CTest was started. An id is a test's name. The arguments must outlive it.
std::unique_ptr<ReportReader> MakeCtestReader(const Tree& tree, ReportBuilder& report);

}  // namespace fixrunner::orchestrator
