#pragma once

#include <map>
#include <string>

#include "cli/view/terminal.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner::cli {

// Turns a run's events into lines to print, and into what a spinner says meanwhile.
class Progress {
 public:
  // `verbose` includes the commands' output, and each run with hunks undone.
  Progress(Style style, bool verbose, bool of_check = false)
      : style_(style), verbose_(verbose), of_check_(of_check) {}

  // The whole lines that this event adds. No step is shown twice.
  std::string Take(const v1::RunEvent& event);

  const std::string& activity() const { return activity_; }
  const std::string& last_output() const { return last_output_; }

 private:
  // What has been shown of an attempt.
  struct Step {
    v1::Phase phase = v1::PHASE_UNSPECIFIED;
    int candidate = 0;
    bool outcome_shown = false;
    bool patch_shown = false;
    bool end_shown = false;
    int checks_shown = 0;
    // By stream: output that no line end has followed yet.
    std::map<int, std::string> open_lines;
  };

  std::string TakeStatus(const v1::RunEvent::StatusChange& change);
  std::string TakeAttempt(const v1::Attempt& attempt);
  std::string TakeOutput(const v1::RunEvent::Output& output);
  std::string TakeEntry(const v1::TranscriptEntry& entry);
  // `open` has the output that no line end has followed yet.
  std::string WholeLines(absl::string_view name, const std::string& output, std::string& open);
  std::string OutputLines(absl::string_view name, absl::string_view output);

  Style style_;
  bool verbose_;
  bool of_check_;
  std::map<int, Step> steps_;
  // By candidate.
  std::map<int, std::string> open_agent_lines_;
  std::string activity_;
  // The activity while no attempt's own command runs.
  std::string between_steps_ = "checking";
  std::string last_output_;
};

}  // namespace fixrunner::cli
