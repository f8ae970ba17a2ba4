#include "orchestrator/patches/read_hunk.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "orchestrator/patches/header_names.h"

namespace fixrunner::orchestrator {
namespace {

struct Counts {
  int64_t old_lines = 0;
  int64_t new_lines = 0;

  Counts With(absl::string_view line) const {
    if (absl::StartsWith(line, "\\ ")) return *this;
    return {old_lines + (absl::StartsWith(line, "+") ? 0 : 1),
            new_lines + (absl::StartsWith(line, "-") ? 0 : 1)};
  }
  bool operator==(const Counts&) const = default;
};

// Sets the hunk's hint, and gives the counts that its header states.
std::optional<Counts> ReadHeader(Hunk& hunk) {
  static const LazyRE2 kNumbers = {R"(^@@\s*-(\d{1,9})(?:,(\d{1,9}))?\s+\+\d+(?:,(\d{1,9}))?)"};
  int64_t start = 0;
  std::string old_count;
  std::string new_count;
  if (!RE2::PartialMatch({hunk.header.data(), hunk.header.size()}, *kNumbers, &start, &old_count,
                         &new_count)) {
    return std::nullopt;
  }
  const Counts counts{old_count.empty() ? 1 : std::stoi(old_count),
                      new_count.empty() ? 1 : std::stoi(new_count)};
  // An empty range names the line before it.
  hunk.hint = counts.old_lines == 0 ? start : std::max<int64_t>(start - 1, 0);
  return counts;
}

bool IsEmpty(absl::string_view line) { return line.empty() || line == "\r"; }
bool IsBlank(absl::string_view line) { return absl::StripAsciiWhitespace(line).empty(); }
bool IsChange(absl::string_view line) {
  return !line.empty() && (line[0] == '+' || line[0] == '-');
}
bool IsMarked(absl::string_view line) {
  return IsChange(line) || absl::StartsWith(line, " ") || absl::StartsWith(line, "\\ ");
}

// A Markdown bullet or rule, which begins like a removed line.
bool LooksLikeProse(absl::string_view line) {
  return (line.size() > 2 && absl::StartsWith(line, "- ") && !absl::ascii_isspace(line[2])) ||
         absl::StripTrailingAsciiWhitespace(line) == "---";
}

bool NameOneFile(absl::string_view old_line, absl::string_view new_line) {
  const std::string old_name = ReadName(old_line.substr(4));
  const std::string new_name = ReadName(new_line.substr(4));
  return old_name == kNoFile || new_name == kNoFile ||
         WithoutFirstFolder(old_name) == WithoutFirstFolder(new_name);
}

// Whether something begins at this line that no hunk runs into. `seen` counts the lines before it.
bool AtBoundary(const DiffLines& lines, size_t at, Counts seen, std::optional<Counts> stated) {
  const absl::string_view line = lines.Peek(at);
  if (!lines.Has(at) || lines.AtCommit(at)) return true;
  for (const absl::string_view start : {"@@", "diff -", "```", "~~~", "Index: ", "Binary files "}) {
    if (absl::StartsWith(line, start)) return true;
  }
  const absl::string_view next = lines.Peek(at + 1);
  // A hunk may end by replacing the line `-- x` with `++ y`.
  if (lines.AtNames(at)) return seen.With(line).With(next) != stated || NameOneFile(line, next);
  // A mail's signature, or the removal of the line `- `.
  if ((line == "-- " || line == "--") && !IsEmpty(next) && !IsMarked(next)) {
    return seen == stated || (seen.With(line) != stated && absl::ascii_isdigit(next[0]));
  }
  return false;
}

// How many of the next lines are the hunk's. A line without a mark is context that lost its space
// if a change follows it, and else the start of prose. Past the stated counts, context too counts
// only if a change follows.
size_t MeasureBody(const DiffLines& lines, std::optional<Counts> stated,
                   std::vector<std::string>& warnings) {
  Counts seen;
  size_t length = 0;
  bool complete = false;  // The first `length` lines have the stated counts.
  bool in_prose = false;
  std::vector<size_t> strays;
  for (size_t at = 0; !AtBoundary(lines, at, seen, stated); ++at) {
    const absl::string_view line = lines.Peek(at);
    seen = seen.With(line);
    const bool after_gap = in_prose || (complete && length < at && IsBlank(lines.Peek(at - 1)));
    const bool is_surplus = complete && absl::StartsWith(line, " ");
    if (IsChange(line) && ((after_gap && LooksLikeProse(line)) || (in_prose && complete))) {
      strays.push_back(at);
      in_prose = true;
    } else if (IsChange(line) || (!in_prose && !is_surplus &&
                                  (IsMarked(line) || (IsEmpty(line) && seen == stated)))) {
      length = at + 1;
      complete = seen == stated;
      in_prose = false;
      strays.clear();
    } else if (!IsEmpty(line) && !is_surplus) {
      in_prose = true;
    }
  }
  if (!strays.empty()) {
    warnings.push_back(absl::StrCat("line ", lines.Number(strays[0]), " of the patch, ",
                                    Quoted(lines.Peek(strays[0])),
                                    ", was taken for text after a hunk, not for a change"));
  }
  return length;
}

}  // namespace

Hunk ReadHunk(DiffLines& lines, std::vector<std::string>& warnings) {
  Hunk hunk{.header = lines.Peek()};
  lines.Skip();
  const std::optional<Counts> stated = ReadHeader(hunk);
  Counts seen;
  for (size_t left = MeasureBody(lines, stated, warnings); left > 0; --left, lines.Skip()) {
    const absl::string_view line = lines.Peek();
    seen = seen.With(line);
    hunk.doubtful_blanks = IsBlank(line) ? hunk.doubtful_blanks + 1 : 0;
    if (!IsMarked(line)) {
      hunk.lines.push_back({HunkLine::kContext, line});
    } else if (line[0] != '\\') {
      hunk.lines.push_back({static_cast<HunkLine::Role>(line[0]), line.substr(1)});
    } else if (!hunk.lines.empty()) {
      hunk.lines.back().has_newline = false;
    }
  }
  hunk.counts_agree = seen == stated;
  return hunk;
}

}  // namespace fixrunner::orchestrator
