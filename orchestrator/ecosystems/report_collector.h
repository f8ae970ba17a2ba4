#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// Gets the per-test results of one execution of the test command, whatever its frameworks.
class ReportCollector {
 public:
  struct Collected {
    TestReport report;
    // Unset if no framework started.
    std::optional<ReportSource> source;
  };

  // `probe` has its paths and starting environment. The project must outlive the collector.
  ReportCollector(const Project& project, Probe probe);
  ReportCollector(const ReportCollector&) = delete;

  // What to add to the workspace before the command starts.
  const Probe& probe() const { return probe_; }
  void OnOutput(v1::Stream stream, absl::string_view data);
  // Call once. With `only`, other sources are ignored, so that a patch cannot bring a better one.
  Collected Finish(const ReportFiles& files, std::optional<ReportSource> only = std::nullopt);

 private:
  void EndLine(v1::Stream stream, absl::string_view line);

  Probe probe_;
  std::array<ReportBuilder, 3> builders_;  // By ReportSource.
  std::vector<std::unique_ptr<ReportReader>> readers_;
  std::array<std::string, v1::Stream_ARRAYSIZE> unfinished_lines_;
};

}  // namespace fixrunner::orchestrator
