#include "cli/mine/instruction.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t kMostInstructionBytes = 20'000;

// Layout and a statement's ending are seldom quoted as they stand.
std::string Squeezed(absl::string_view text) {
  std::string squeezed(text);
  std::erase_if(squeezed, absl::ascii_isspace);
  std::ranges::replace(squeezed, '\'', '"');
  squeezed.erase(squeezed.find_last_not_of(";:,{") + 1);
  return squeezed;
}

// Prose has no such signs, and a bare name or `name()` only says where to look.
bool IsTellingCode(const std::string& squeezed) {
  constexpr size_t kShortest = 8;
  static const LazyRE2 kSigns = {R"([=<>\[{*+%|&]|\w\([^)]|\w-\d)"};
  return squeezed.size() >= kShortest && RE2::PartialMatch(squeezed, *kSigns);
}

// The code that a diff adds, and does not only move.
class AddedLines {
 public:
  explicit AddedLines(absl::string_view diff) {
    static const LazyRE2 kDocument = {
        R"((?i)(\.(md|rst|txt|adoc)|/(change\w*|news|history|authors|readme))\x22?\s*$)",
        RE2::Latin1};
    static const LazyRE2 kComment = {R"(^.\s*(#\s|//|/\*|\* ))", RE2::Latin1};
    bool is_document = false;
    for (const absl::string_view line : absl::StrSplit(diff, '\n', absl::SkipEmpty())) {
      const std::string text(line);
      if (text.starts_with("diff --git ")) is_document = RE2::PartialMatch(text, *kDocument);
      if (is_document || text.starts_with("+++ ") || RE2::PartialMatch(text, *kComment)) continue;
      const std::string code = Squeezed(line.substr(1));
      if (line[0] == '-' || line[0] == ' ') absl::StrAppend(&old_, code, "\n");
      if (line[0] == '+' && IsTellingCode(code)) added_.insert(code);
    }
  }

  // Whether the text has one of them whole.
  bool AreIn(absl::string_view text) const {
    const std::string squeezed = Squeezed(text);
    return std::ranges::any_of(added_, [&](const std::string& code) {
      return absl::StrContains(squeezed, code) && IsNew(code);
    });
  }

  // Whether a piece of code is a part of one.
  bool Hold(absl::string_view piece) const {
    const std::string squeezed = Squeezed(piece);
    return IsTellingCode(squeezed) && IsNew(squeezed) &&
           std::ranges::any_of(
               added_, [&](const std::string& code) { return absl::StrContains(code, squeezed); });
  }

 private:
  // Asked only of what a message quotes, as a diff may have very many lines.
  bool IsNew(const std::string& code) const { return !absl::StrContains(old_, code); }

  std::set<std::string> added_;
  std::string old_;
};

bool IsBoilerplate(const std::string& line) {
  static const LazyRE2 kLine = {
      R"((?i)^(Merge (pull request|(remote-tracking )?branch(es)?|tag|commit) (#|'|from fork|[[:xdigit:]]{7}))"
      R"(|Merged? in \S+ \(pull request|See merge request|\(cherry picked from|-{5,}$)"
      R"(|(close|fixe|resolve)[sd]?:? *(\S*#\d+[, ]*|https?://\S+)+\.?$|#? ?Conflicts:|#\t))"};
  return RE2::PartialMatch(line, *kLine);
}

bool IsTrailer(const std::string& line) {
  static const LazyRE2 kTrailer = {
      R"((?i)^\s*([\w-]+-(by|id|to|on|url|session)|cc|refs?|references|link|see-also|pr|differential revision):)"};
  return RE2::PartialMatch(line, *kTrailer);
}

std::string WithoutLinksToChange(std::string line) {
  static const LazyRE2 kLink = {
      R"( *\([#!]\d+\)$| *https?://\S+/(pull|pull-requests|commits?|merge_requests|compare)/\S+)"};
  RE2::GlobalReplace(&line, *kLink, "");
  return line;
}

std::string WithoutQuotedPieces(const std::string& line, const AddedLines& fix) {
  Lines parts = absl::StrSplit(line, '`');
  for (size_t i = 1; i + 1 < parts.size(); i += 2) {
    if (fix.Hold(parts[i]) || fix.AreIn(parts[i])) parts[i] = "…";
  }
  return absl::StrJoin(parts, "`");
}

// One past the fenced block, the indented block or the diff that begins at `start`; else `start`.
size_t EndOfCode(const Lines& lines, size_t start) {
  static const LazyRE2 kFence = {R"(^\s*(```|~~~)[^`]*$)"};
  static const LazyRE2 kIndented = {R"(^(\t|    ))"};
  static const LazyRE2 kDiffStart = {R"(^\s*(diff --git |--- a/|@@ -\d))"};
  static const LazyRE2 kDiffLine = {R"(^([-+ \t\\]|@@|diff |index ))"};
  const auto is = [&](size_t at, const RE2& kind) {
    return at < lines.size() && RE2::PartialMatch(lines[at], kind);
  };
  size_t end = start;
  if (is(start, *kFence)) {
    for (++end; end < lines.size() && !is(end, *kFence);) ++end;
    return std::min(end + 1, lines.size());
  }
  while (is(end, is(start, *kDiffStart) ? *kDiffLine : *kIndented)) ++end;
  return end;
}

std::string Cleaned(const std::string& message, const AddedLines& fix) {
  static const LazyRE2 kDiff = {R"((?m)^\s*(diff --git |@@ -\d|```diff))"};
  static const LazyRE2 kGap = {R"(\n{3,})"};
  Lines lines = absl::StrSplit(ToValidUtf8(message), '\n');
  for (std::string& line : lines) absl::StripTrailingAsciiWhitespace(&line);
  std::string kept;
  for (size_t at = 0; at < lines.size();) {
    if (const size_t end = EndOfCode(lines, at); end > at) {
      const std::string code = absl::StrJoin(&lines[at], lines.data() + end, "\n");
      if (!fix.AreIn(code) && !RE2::PartialMatch(code, *kDiff)) absl::StrAppend(&kept, code, "\n");
      at = end;
      continue;
    }
    const std::string& written = lines[at++];
    // A subject may begin as a trailer does: `group-by: keep nulls`.
    if (at > 1 && IsTrailer(written)) continue;
    const std::string line = WithoutQuotedPieces(WithoutLinksToChange(written), fix);
    if (!IsBoilerplate(written) && !fix.AreIn(line)) absl::StrAppend(&kept, line, "\n");
  }
  RE2::GlobalReplace(&kept, *kGap, "\n\n");
  // A squash lists its commits.
  return std::string(absl::StripPrefix(absl::StripAsciiWhitespace(kept), "* "));
}

}  // namespace

std::string InstructionFrom(const std::vector<std::string>& messages, absl::string_view fix) {
  const AddedLines added(fix);
  Lines parts;
  for (const std::string& message : messages) {
    const std::string part = Cleaned(message, added);
    // A merge often repeats the subject of the commit that it brings.
    std::erase_if(parts, [&](const std::string& earlier) { return part.starts_with(earlier); });
    const auto repeats = [&](const std::string& other) { return absl::StrContains(other, part); };
    if (!part.empty() && std::ranges::none_of(parts, repeats)) parts.push_back(part);
  }
  return Shortened(absl::StrJoin(parts, "\n\n"), kMostInstructionBytes);
}

}  // namespace fixrunner::cli
