#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner::orchestrator {

// Reads the Test Anything Protocol, flat or nested, among any other lines. A named test is a point
// that has points of its own or a `# Subtest` heading. The other points inside it are its
// assertions, which only decide how it stands.
class TapParser {
 public:
  struct Point {
    // With those of its parents before it.
    std::string name;
    v1::TestResult::Status status = v1::TestResult::STATUS_UNSPECIFIED;
    std::string message;
    // It is at the top level, and is no named test.
    bool is_loose = false;
  };

  void Add(absl::string_view line);

  // Named tests and loose points, children first. A test that never ended is not among them.
  const std::vector<Point>& points() const { return levels_.front().points; }
  // It had a version line or a plan.
  bool is_tap() const { return has_plan_ || plans_owed_ > 0; }
  // The top level had as many points as were planned, and nothing bailed out.
  bool is_complete() const;

 private:
  struct Level {
    std::vector<Point> points;
    bool has_heading = false;
    // Of the assertions and tests at this level.
    bool has_failure = false;
    std::string first_failure;
  };

  void AddPoint(size_t depth, bool ok, absl::string_view text);
  bool TakeDiagnostics(size_t indent, absl::string_view text);
  Level& LevelAt(size_t depth);

  std::vector<Level> levels_ = {Level{}};
  // The indent of the YAML block that is being read.
  std::optional<size_t> yaml_indent_;
  // Where a failure's diagnostics go. Null after any other point.
  std::string* diagnostics_ = nullptr;
  // Each version line starts a stream, which must bring a plan of its own.
  int64_t plans_owed_ = 0;
  bool has_plan_ = false;
  int64_t planned_ = 0;
  int64_t top_points_ = 0;
  size_t kept_bytes_ = 0;
  bool gave_up_ = false;
};

}  // namespace fixrunner::orchestrator
