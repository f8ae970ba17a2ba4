#include "orchestrator/engines/test_output.h"

#include <re2/re2.h>

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/workspaces/command_log.h"

namespace fixrunner::orchestrator {
namespace {

// With fewer, the output may be no test run, and there is little to gain.
constexpr int kManyPasses = 10;

struct OutputLine {
  absl::string_view text;
  // npos if it is blank.
  size_t indent = 0;
  bool is_noise = false;
};

bool ReportsPass(absl::string_view line) {
  static const LazyRE2 kPass = {
      R"(^\s*((✓|✔|√) |ok( \d+\b|\s+\S+\s+(\d|\(cached))|--- PASS: |PASS(ED)? +\S|\(pass\) |)"
      R"(\[ +OK \] |\[INFO\] Tests run: .* in |\d+/\d+ Test +#.* Passed |)"
      R"(\S+\.py [.sxX]+ *(\[ *\d+%\])?\s*$|[.sxX]+ +\[ *\d+%\]))"
      R"(|( \.\.\. ok| PASSED( +\[ *\d+%\])?)\s*$)",
      RE2::Latin1};
  return HasMatch(line, *kPass);
}

bool ReportsProgress(absl::string_view line) {
  static const LazyRE2 kProgress = {
      R"(^\s*(=== (RUN|PAUSE|CONT|NAME) |# Subtest: |\[ RUN +\] |\[INFO\] Running |Start +\d+: |)"
      R"(1\.\.\d+\s*$|\? .*\[no test files\]))",
      RE2::Latin1};
  return HasMatch(line, *kProgress);
}

bool IsOthersFrame(absl::string_view line) {
  static const LazyRE2 kFrame = {
      R"(^\s*(at |❯ |[\w.<> ]+ \().*(node_modules/|\bnode:|<anonymous>\)|/rustc/)|^\s*node:\S+:\d+\s*$|)"
      R"(^\s*at (java\.base/|jdk\.|sun\.|org\.(junit|gradle|apache\.maven)\.))",
      RE2::Latin1};
  return HasMatch(line, *kFrame);
}

// Marks the passes, each with its block of TAP details, and counts them.
int MarkPasses(std::vector<OutputLine>& lines) {
  int passes = 0;
  bool follows_pass = false;
  bool in_details = false;
  for (OutputLine& line : lines) {
    const absl::string_view bare = absl::StripAsciiWhitespace(line.text);
    const bool is_pass = ReportsPass(line.text);
    in_details = (in_details && line.indent > 0) || (follows_pass && bare == "---");
    line.is_noise = is_pass || in_details || ReportsProgress(line.text);
    if (bare == "...") in_details = false;
    follows_pass = is_pass;
    passes += is_pass ? 1 : 0;
  }
  return passes;
}

// Marks the titles that have only noise under them. What a program prints is seldom indented.
void MarkTitles(std::vector<OutputLine>& lines) {
  const OutputLine* next = nullptr;
  const OutputLine* next_kept = nullptr;
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    if (line->indent == line->text.npos) {
      line->is_noise |= next != nullptr && next->is_noise;
      continue;
    }
    if (next != nullptr && next->is_noise) {
      const bool holds_kept = next_kept != nullptr && next_kept->indent > line->indent;
      const bool is_title = line->indent > 0 || absl::StartsWith(line->text, "▶ ");
      line->is_noise |= (is_title && next->indent > line->indent && !holds_kept) ||
                        (absl::StartsWith(line->text, "# ") && absl::StartsWith(next->text, "ok "));
    }
    next = &*line;
    // A marked line that is indented no deeper ends the block, as a kept one would.
    if (!line->is_noise || (next_kept != nullptr && line->indent < next_kept->indent)) {
      next_kept = next;
    }
  }
}

std::string ClippedAtFailure(absl::string_view text, size_t bytes) {
  static const LazyRE2 kFailure = {
      R"((?m)^[ \t]*(not ok |(✖|✗|✕|×|●) |--- FAIL: |FAIL(ED)?[: ]|=+ (FAILURES|ERRORS) =|)"
      R"(\d+ failing|---- \S+ stdout|\[ +FAILED +\]|\[ERROR\] |panic: |Traceback \())",
      RE2::Latin1};
  const std::optional<Captures> failure =
      text.size() > bytes ? FirstMatch(text, *kFailure) : std::nullopt;
  if (!failure) return Clipped(text, bytes);
  // Some frameworks print the details first.
  const size_t at = OffsetOf((*failure)[0], text);
  const size_t before = std::min(at, bytes / 5);
  return Clipped(text.substr(0, at), before) + Clipped(text.substr(at), bytes - before);
}

std::string Condensed(absl::string_view text, size_t bytes, int least_passes) {
  static const LazyRE2 kColour = {R"(\x1b\[[\d;]*m)", RE2::Latin1};
  std::string plain(text);
  RE2::GlobalReplace(&plain, *kColour, "");
  std::vector<OutputLine> lines;
  for (const absl::string_view line : absl::StrSplit(plain, '\n')) {
    lines.push_back({line, line.find_first_not_of(" \t\r")});
  }
  const int passes = MarkPasses(lines);
  if (passes < least_passes) return ClippedAtFailure(text, bytes);
  MarkTitles(lines);
  std::string kept;
  bool follows_others = false;
  for (const OutputLine& line : lines) {
    if (line.is_noise && passes >= kManyPasses) continue;
    const bool is_others = IsOthersFrame(line.text);
    if (!is_others || !follows_others) absl::StrAppend(&kept, line.text, "\n");
    follows_others = is_others;
  }
  kept = ClippedAtFailure(absl::StripTrailingAsciiWhitespace(kept), bytes);
  if (passes < kManyPasses) return kept;
  return absl::StrCat(kept, "\n[Left out: ", Counted(passes, "line"), " of passing tests.]");
}

}  // namespace

std::string Clipped(absl::string_view text, size_t bytes) {
  CappedLog log(bytes);
  log.Append(text);
  return log.Text();
}

std::string FailuresFirst(absl::string_view text, size_t bytes) {
  return Condensed(text, bytes, 0);
}

std::string CommandOutput(absl::string_view text, size_t bytes) {
  return Condensed(text, bytes, kManyPasses);
}

}  // namespace fixrunner::orchestrator
