#pragma once

#include <re2/re2.h>

#include <cstddef>
#include <map>
#include <string>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"

// Reads test output as SWE-bench 5.0.2 does, with its quirks: a score is comparable only then.

namespace fixrunner::orchestrator {

// For a static variable. In `pattern`, `\s` and `\d` mean what they do in Python.
const RE2& PythonPattern(absl::string_view pattern);

// What a log says of each test. A later line overrides an earlier one.
struct LoggedTests {
  struct Entry {
    // Mostly PASSED, FAILED, ERROR, SKIPPED or XFAIL, but also any word that begins with one.
    std::string status;
    // How many ids were named before this one.
    size_t position = 0;
  };

  void Set(absl::string_view id, absl::string_view status);

  std::map<std::string, Entry, std::less<>> by_id;
  // A line on which SWE-bench's own parser raises an error. Mostly empty.
  std::string fatal_line;
};

struct LogParser {
  // `log` is UTF-8, and its lines end in "\n".
  LoggedTests (*parse)(absl::string_view log);
  // Its runner may write one line to both streams, or its id to one and its status to the other.
  bool needs_order = false;
};

// The row's `log_parser`, or else that of its repository. Null if we do not have it.
const LogParser* FindLogParser(const v1::SwebenchRow& row);

}  // namespace fixrunner::orchestrator
