#include "orchestrator/patches/diff_lines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "orchestrator/patches/file_diff.h"

namespace fixrunner::orchestrator {
namespace {

bool IsUtf16(absl::string_view text) {
  return absl::StartsWith(text, "\xFF\xFE") || absl::StartsWith(text, "\xFE\xFF") ||
         (text.size() >= 4 && ((text[0] == 0 && text[2] == 0) || (text[1] == 0 && text[3] == 0)));
}

// That of the least indented `+++` or `diff --git` line, as when the diff is in a Markdown list.
absl::string_view IndentOf(const std::vector<absl::string_view>& lines) {
  std::optional<absl::string_view> least;
  for (const absl::string_view line : lines) {
    const absl::string_view rest = absl::StripLeadingAsciiWhitespace(line);
    if (!absl::StartsWith(rest, "+++ ") && !absl::StartsWith(rest, "diff --git ")) continue;
    const absl::string_view indent = line.substr(0, line.size() - rest.size());
    if (!least || indent.size() < least->size()) least = indent;
  }
  return least.value_or("");
}

}  // namespace

absl::StatusOr<DiffLines> DiffLines::Split(absl::string_view text) {
  if (IsUtf16(text)) {
    return FailedPrecondition(
        "the patch is UTF-16, as `>` in Windows PowerShell writes it; save it as UTF-8, or use "
        "`git diff --output=FILE`");
  }
  if (absl::StrContains(text, "\r+++ ") && !absl::StrContains(text, "\n+++ ")) {
    return FailedPrecondition(
        "the patch's lines end in CR alone; save it with LF or CRLF line ends");
  }
  DiffLines result;
  result.lines_ = absl::StrSplit(absl::StripSuffix(text, "\n"), '\n');
  // Files that were joined have a mark each.
  for (absl::string_view& line : result.lines_) absl::ConsumePrefix(&line, kByteOrderMark);
  const absl::string_view indent = IndentOf(result.lines_);
  for (absl::string_view& line : result.lines_) absl::ConsumePrefix(&line, indent);
  return result;
}

absl::string_view DiffLines::Peek(size_t ahead) const {
  if (!Has(ahead)) return {};
  const absl::string_view line = lines_[next_ + ahead];
  return crlf_ ? absl::StripSuffix(line, "\r") : line;
}

void DiffLines::LearnLineEnds() { crlf_ = Has() && absl::EndsWith(lines_[next_], "\r"); }

bool DiffLines::AtNames(size_t ahead) const {
  if (!absl::StartsWith(Peek(ahead), "--- ") || !absl::StartsWith(Peek(ahead + 1), "+++ ")) {
    return false;
  }
  const bool spaced = Peek(ahead + 2).empty() || Peek(ahead + 2) == "\r";
  return absl::StartsWith(Peek(ahead + (spaced ? 3 : 2)), "@@");
}

bool DiffLines::AtCommit(size_t ahead) const {
  constexpr size_t kIdDigits = 40;
  absl::string_view line = Peek(ahead);
  return (absl::ConsumePrefix(&line, "From ") || absl::ConsumePrefix(&line, "commit ")) &&
         line.size() >= kIdDigits &&
         std::all_of(line.begin(), line.begin() + kIdDigits, absl::ascii_isxdigit);
}

}  // namespace fixrunner::orchestrator
