#pragma once

#include <string>
#include <vector>

#include "cli/view/terminal.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner::cli {

// What a reader is told of a run that has ended, whatever the format. All its text is printable.
struct Summary {
  struct Item {
    // A test's id, a path, or a place such as `src/a.py:12-14`.
    std::string name;
    std::string remark;
    // Why the test fails: the lines that say most, and all of them.
    std::vector<std::string> gist;
    std::vector<std::string> message;
  };
  struct Section {
    std::string title;
    // What being listed here means.
    std::string meaning;
    Tone tone = Tone::kCaution;
    std::vector<Item> items;
  };
  struct Note {
    std::string label;
    bool caution = false;
    std::string text;
  };

  // The run's message, without the names that the sections have.
  std::string message;
  // What needs a look, the worst first, and then the proof. None is empty.
  std::vector<Section> sections;
  // The command behind a failure that no test's message explains, and the end of its output.
  std::string failed_command;
  std::vector<std::string> output;
  std::vector<Note> notes;
};

Summary Summarise(const v1::Run& run);

// The few lines of a failure's message that say what went wrong.
std::vector<std::string> GistLines(absl::string_view message);

// "3 files, +20 -2".
std::string DiffSize(absl::string_view diff);

}  // namespace fixrunner::cli
