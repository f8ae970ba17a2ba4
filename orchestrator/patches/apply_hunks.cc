#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/patches/file_diff.h"
#include "orchestrator/patches/hunk_finder.h"

namespace fixrunner::orchestrator {
namespace {

using Lines = std::vector<absl::string_view>;

// One run of removed and added lines, in its place.
struct Replacement {
  int64_t begin;
  int64_t end;
  std::string text;
  size_t hunk;
};

Lines SplitAfterNewlines(absl::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// That of the line at `index`, or of the nearest one that has any.
absl::string_view LineEndNear(const Lines& file, int64_t index) {
  index = std::min(std::max<int64_t>(index, 0), std::ssize(file) - 1);
  if (index >= 0 && !absl::EndsWith(file[index], "\n")) --index;
  return index >= 0 && absl::EndsWith(file[index], "\r\n") ? "\r\n" : "\n";
}

std::vector<HunkLine> OldLines(const Hunk& hunk) {
  std::vector<HunkLine> lines = hunk.lines;
  std::erase_if(lines, [](const HunkLine& line) { return line.role == HunkLine::kAdded; });
  return lines;
}

absl::Status HunkError(absl::Span<const Hunk> hunks, size_t index, absl::string_view problem) {
  return FailedPrecondition("hunk ", index + 1, " (", Quoted(hunks[index].header), ") ", problem);
}

// Only a header that is right in all else, as from `diff -U0`, is believed without context. A lone
// hunk at the very top is more likely meant as the file's whole content.
absl::StatusOr<int64_t> PlaceByNumber(const Lines& file, const Hunk& hunk, bool alone) {
  if (file.empty()) return 0;
  if (!hunk.counts_agree || hunk.doubtful_blanks > 0 || *hunk.hint > std::ssize(file) ||
      (alone && *hunk.hint == 0)) {
    return FailedPrecondition("is ambiguous: it has no context, and the file is not empty");
  }
  return *hunk.hint;
}

// Drops from `old_lines` the last blank ones, if they turn out to be only spacing.
absl::StatusOr<int64_t> Place(const Lines& file, HunkFinder& finder, const Hunk& hunk, bool alone,
                              std::vector<HunkLine>& old_lines) {
  if (old_lines.empty()) return PlaceByNumber(file, hunk, alone);
  // Git holds a hunk that lacks context on one side to that end of the file.
  const bool as_git = hunk.counts_agree && hunk.lines.front().role == HunkLine::kContext &&
                      hunk.lines.back().role == HunkLine::kContext;
  absl::StatusOr<int64_t> start = finder.Find(old_lines, hunk.hint, as_git);
  if (!absl::IsNotFound(start.status()) || hunk.doubtful_blanks == 0) return start;
  old_lines.resize(old_lines.size() - hunk.doubtful_blanks);
  return old_lines.empty() ? PlaceByNumber(file, hunk, alone)
                           : finder.Find(old_lines, hunk.hint, as_git);
}

// What the hunk's old lines show it to have wrong about the file's line ends.
struct Misreadings {
  bool carriage_returns = false;
  bool final_newline = false;
};

Misreadings Compare(const Lines& file, int64_t start, const std::vector<HunkLine>& old_lines) {
  Misreadings wrong{.carriage_returns = old_lines.empty() && !file.empty()};
  for (const HunkLine& line : old_lines) {
    const absl::string_view actual = file[start++];
    if (!absl::EndsWith(actual, "\n")) {
      wrong.final_newline = line.has_newline;
      wrong.carriage_returns |= line.has_newline && old_lines.size() == 1;
    } else if (absl::EndsWith(actual, "\r\n") != absl::EndsWith(line.text, "\r")) {
      wrong.carriage_returns = true;
    }
  }
  return wrong;
}

// Added lines are taken as written, unless the hunk has the file's line ends wrong. Then they get
// those of their neighbours.
void AddReplacements(const Lines& file, const Hunk& hunk, size_t index, int64_t at,
                     Misreadings wrong, std::vector<Replacement>& replacements) {
  bool in_run = false;
  for (const HunkLine& line : hunk.lines) {
    if (line.role == HunkLine::kContext) {
      in_run = false;
      ++at;
      continue;
    }
    if (!in_run) replacements.push_back({.begin = at, .end = at, .hunk = index});
    in_run = true;
    if (line.role == HunkLine::kRemoved) {
      replacements.back().end = ++at;
      continue;
    }
    const absl::string_view text =
        wrong.carriage_returns ? absl::StripSuffix(line.text, "\r") : line.text;
    const absl::string_view line_end = wrong.carriage_returns ? LineEndNear(file, at - 1) : "\n";
    absl::StrAppend(&replacements.back().text, text, line.has_newline ? line_end : "");
  }
  if (wrong.final_newline && in_run) {
    std::string& text = replacements.back().text;
    if (text.ends_with('\n')) text.resize(text.size() - (text.ends_with("\r\n") ? 2 : 1));
  }
}

absl::StatusOr<std::string> Splice(const Lines& file, std::vector<Replacement> replacements,
                                   absl::Span<const Hunk> hunks) {
  std::stable_sort(replacements.begin(), replacements.end(), [](const auto& a, const auto& b) {
    return std::tie(a.begin, a.end) < std::tie(b.begin, b.end);
  });
  std::string result;
  int64_t next = 0;
  const auto append = [&](absl::string_view text) {
    // What was the last line may no longer be.
    if (!text.empty() && !result.empty() && result.back() != '\n') {
      absl::StrAppend(&result, LineEndNear(file, next - 1));
    }
    absl::StrAppend(&result, text);
  };
  const Replacement* last = nullptr;
  for (const Replacement& replacement : replacements) {
    // Two insertions at one place have no order, unless they make up a new file.
    if (last != nullptr && !file.empty() &&
        (replacement.begin < last->end || replacement.end == last->begin)) {
      return HunkError(hunks, replacement.hunk,
                       absl::StrCat("changes the same lines as hunk ", last->hunk + 1));
    }
    for (; next < replacement.begin; ++next) append(file[next]);
    append(replacement.text);
    next = replacement.end;
    last = &replacement;
  }
  for (; next < std::ssize(file); ++next) append(file[next]);
  return result;
}

bool MentionsByteOrderMark(const Hunk& hunk) {
  const auto first = std::find_if(hunk.lines.begin(), hunk.lines.end(), [](const HunkLine& line) {
    return line.role != HunkLine::kAdded;
  });
  return first != hunk.lines.end() && absl::StartsWith(first->text, kByteOrderMark);
}

}  // namespace

absl::StatusOr<std::string> ApplyHunks(absl::string_view content, absl::Span<const Hunk> hunks) {
  // Whoever wrote the diff from an editor's view never saw the mark.
  const bool hidden_mark = std::none_of(hunks.begin(), hunks.end(), MentionsByteOrderMark) &&
                           absl::ConsumePrefix(&content, kByteOrderMark);
  const Lines file = SplitAfterNewlines(content);
  HunkFinder finder(file);
  std::vector<Replacement> replacements;
  for (size_t i = 0; i < hunks.size(); ++i) {
    std::vector<HunkLine> old_lines = OldLines(hunks[i]);
    const absl::StatusOr<int64_t> start =
        Place(file, finder, hunks[i], hunks.size() == 1, old_lines);
    if (!start.ok()) return HunkError(hunks, i, start.status().message());
    AddReplacements(file, hunks[i], i, *start, Compare(file, *start, old_lines), replacements);
  }
  ASSIGN_OR_RETURN(std::string result, Splice(file, std::move(replacements), hunks));
  return hidden_mark ? absl::StrCat(kByteOrderMark, result) : std::move(result);
}

}  // namespace fixrunner::orchestrator
