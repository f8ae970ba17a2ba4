#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/patches/diff_lines.h"
#include "orchestrator/patches/file_diff.h"
#include "orchestrator/patches/header_names.h"
#include "orchestrator/patches/read_hunk.h"

namespace fixrunner::orchestrator {
namespace {

using Action = FileDiff::Action;

constexpr absl::string_view kBinaryWithoutData =
    "the patch only says that this binary file differs; `git diff --binary` includes its content";

absl::Status NotADiff(absl::string_view reason) {
  return FailedPrecondition("the patch is not a unified diff: ", reason);
}

absl::string_view WhyNoFileWasFound(absl::string_view text) {
  if (absl::StrContains(text, "\x1b[")) return "it has colour codes; use `git diff --no-color`";
  if (absl::StrContains(text, "\n***************")) return "it is a context diff; use `diff -u`";
  return "it has no `---` and `+++` lines that are followed by a hunk";
}

bool IsEncodedMailHeader(absl::string_view line) {
  return absl::StartsWithIgnoreCase(line, "Content-Transfer-Encoding: quoted-printable") ||
         absl::StartsWithIgnoreCase(line, "Content-Transfer-Encoding: base64");
}

bool SaysBinaryDiffers(absl::string_view line) {
  return absl::StartsWith(line, "Binary files ") && absl::StrContains(line, " differ");
}

v1::FileKind ReadMode(absl::string_view mode, FileDiff& file) {
  if (absl::StartsWith(mode, "160000")) file.skip_reason = "it is a submodule";
  if (absl::StartsWith(mode, "120000")) return v1::FILE_KIND_SYMLINK;
  return absl::StrContains(mode, '7') ? v1::FILE_KIND_EXECUTABLE : v1::FILE_KIND_REGULAR;
}

// Returns false if it is none of the lines that git puts after `diff --git`.
bool ReadExtendedHeader(absl::string_view line, FileDiff& file) {
  const auto starts = [&](absl::string_view prefix) { return absl::ConsumePrefix(&line, prefix); };
  if (starts("old mode ")) {
    file.old_kind = ReadMode(line, file);
  } else if (starts("new mode ")) {
    file.new_kind = ReadMode(line, file);
  } else if (starts("new file mode ")) {
    file.action = Action::kCreate;
    file.new_kind = ReadMode(line, file);
  } else if (starts("deleted file mode ")) {
    file.action = Action::kDelete;
    file.old_kind = ReadMode(line, file);
  } else if (starts("rename from ") || starts("rename old ")) {
    file.action = Action::kRename;
    file.old_name = ReadWholeName(line);
  } else if (starts("copy from ")) {
    file.action = Action::kCopy;
    file.old_name = ReadWholeName(line);
  } else if (starts("rename to ") || starts("rename new ") || starts("copy to ")) {
    file.new_name = ReadWholeName(line);
  } else if (starts("index ")) {
    file.old_blob = line.substr(0, line.find(".."));
    const size_t space = line.find(' ');
    if (space != line.npos) file.old_kind = ReadMode(line.substr(space + 1), file);
  } else if (SaysBinaryDiffers(line)) {
    file.skip_reason = kBinaryWithoutData;
  } else {
    return starts("similarity index ") || starts("dissimilarity index ");
  }
  return true;
}

// `diff -N` marks a file that is absent by the time zero, in the local time zone.
bool HasTimeZero(absl::string_view line) {
  return absl::StrContains(line, "\t1970-01-01 ") || absl::StrContains(line, "\t1969-12-31 ");
}

// In the diff of a file that is new or deleted, an empty line is one that lost its mark.
void MarkEmptyLines(Hunk& hunk, HunkLine::Role role) {
  for (HunkLine& line : hunk.lines) {
    if (line.role == HunkLine::kContext && (line.text.empty() || line.text == "\r")) {
      line.role = role;
    }
  }
  hunk.doubtful_blanks = 0;
}

class Parser {
 public:
  explicit Parser(DiffLines lines) : lines_(std::move(lines)) {}

  absl::StatusOr<ParsedDiff> Parse() && {
    while (lines_.Has()) RETURN_IF_ERROR(ReadNext());
    return std::move(diff_);
  }

 private:
  absl::Status ReadNext() {
    const absl::string_view line = lines_.Peek();
    if (absl::StartsWith(line, "diff --git ")) return ReadGitHeader();
    if (absl::StartsWith(line, "@@")) return ReadNextHunk();
    if (lines_.AtNames()) {
      ReadNames(BeginFile());
      return absl::OkStatus();
    }
    if (absl::StartsWith(line, "*** Update File: ") || absl::StartsWith(line, "*** Add File: ")) {
      return NotADiff("it is in the `*** Begin Patch` format");
    }
    if (IsEncodedMailHeader(line)) {
      return NotADiff("it is an encoded mail; save the decoded text, as `git mailinfo` does");
    }
    if (absl::StartsWith(line, "--- ") && absl::StartsWith(lines_.Peek(1), "+++ ")) {
      return Malformed("names a file, but no `@@` line follows");
    }
    if (SaysBinaryDiffers(line) || absl::StartsWith(line, "Only in ")) {
      diff_.warnings.push_back(absl::StrCat("the patch has no content for ", Quoted(line)));
    }
    new_commit_ |= lines_.AtCommit();
    lines_.Skip();
    return absl::OkStatus();
  }

  FileDiff& BeginFile() {
    lines_.LearnLineEnds();
    diff_.files.push_back({.starts_commit = std::exchange(new_commit_, false)});
    return diff_.files.back();
  }

  absl::Status ReadGitHeader() {
    FileDiff& file = BeginFile();
    std::tie(file.old_name, file.new_name) =
        ReadNamePair(absl::StripPrefix(lines_.Peek(), "diff --git "));
    lines_.Skip();
    while (ReadExtendedHeader(lines_.Peek(), file)) lines_.Skip();
    if (absl::StartsWith(lines_.Peek(), "GIT binary patch")) return ReadBinary(file);
    if ((lines_.AtNames() || AtNamesOfEmptyFile()) && NamesBelongTo(file)) ReadNames(file);
    if (absl::StartsWith(lines_.Peek(), "+")) return Malformed("has no `@@` line before it");
    return absl::OkStatus();
  }

  // A header can be whole by itself, as that of a rename is, and be followed by a plain diff.
  bool NamesBelongTo(const FileDiff& file) const {
    const auto agree = [](absl::string_view known, absl::string_view line) {
      const std::string name = ReadName(line.substr(4));
      return name == kNoFile || absl::EndsWith(name, WithoutFirstFolder(known));
    };
    return agree(file.old_name, lines_.Peek()) && agree(file.new_name, lines_.Peek(1));
  }

  bool AtNamesOfEmptyFile() const {
    return absl::StartsWith(lines_.Peek(), "--- ") && absl::StartsWith(lines_.Peek(1), "+++ ") &&
           (ReadName(lines_.Peek().substr(4)) == kNoFile ||
            ReadName(lines_.Peek(1).substr(4)) == kNoFile) &&
           !absl::StartsWith(lines_.Peek(2), "+") && !absl::StartsWith(lines_.Peek(2), "-");
  }

  void ReadNames(FileDiff& file) {
    const std::string old_name = ReadName(lines_.Peek().substr(4));
    const std::string new_name = ReadName(lines_.Peek(1).substr(4));
    const bool emptied = HasTimeZero(lines_.Peek(1)) && absl::StrContains(lines_.Peek(2), "+0,0 ");
    lines_.Skip(2);
    if (file.action == Action::kRename || file.action == Action::kCopy) return;
    // The side that is absent keeps its name from `diff --git`, which shows the prefixes in use.
    if (old_name != kNoFile) file.old_name = old_name;
    if (new_name != kNoFile) file.new_name = new_name;
    if (old_name == kNoFile) file.action = Action::kCreate;
    if (new_name == kNoFile || emptied) file.action = Action::kDelete;
  }

  absl::Status ReadNextHunk() {
    if (absl::StartsWith(lines_.Peek(), "@@@")) return Malformed("is from the diff of a merge");
    if (diff_.files.empty() || new_commit_) {
      return Malformed("begins a hunk, but no `---` and `+++` lines name its file");
    }
    FileDiff& file = diff_.files.back();
    Hunk hunk = ReadHunk(lines_, diff_.warnings);
    if (file.action == Action::kCreate) MarkEmptyLines(hunk, HunkLine::kAdded);
    if (file.action == Action::kDelete) MarkEmptyLines(hunk, HunkLine::kRemoved);
    // Models close a hunk with a bare `@@` too.
    if (!hunk.lines.empty()) file.hunks.push_back(std::move(hunk));
    return absl::OkStatus();
  }

  // The hunk that undoes the change comes second, and is passed over like any other text.
  absl::Status ReadBinary(FileDiff& file) {
    lines_.Skip();
    absl::string_view line = lines_.Peek();
    BinaryHunk& hunk = file.binary.emplace();
    hunk.is_delta = absl::ConsumePrefix(&line, "delta ");
    if ((!hunk.is_delta && !absl::ConsumePrefix(&line, "literal ")) ||
        !absl::SimpleAtoi(line, &hunk.inflated_size)) {
      return Malformed("should give the size of a binary patch");
    }
    for (lines_.Skip(); !lines_.Peek().empty() && absl::ascii_isalpha(lines_.Peek()[0]);
         lines_.Skip()) {
      hunk.lines.push_back(absl::StripTrailingAsciiWhitespace(lines_.Peek()));
    }
    return absl::OkStatus();
  }

  absl::Status Malformed(absl::string_view problem) const {
    return NotADiff(
        absl::StrCat("line ", lines_.Number(), ", ", Quoted(lines_.Peek()), ", ", problem));
  }

  DiffLines lines_;
  ParsedDiff diff_;
  bool new_commit_ = false;
};

}  // namespace

absl::StatusOr<ParsedDiff> ParseDiff(absl::string_view text) {
  ASSIGN_OR_RETURN(DiffLines lines, DiffLines::Split(text));
  ASSIGN_OR_RETURN(ParsedDiff diff, Parser(std::move(lines)).Parse());
  const bool blank = absl::StripAsciiWhitespace(absl::StripPrefix(text, kByteOrderMark)).empty();
  if (diff.files.empty() && diff.warnings.empty() && !blank) {
    return NotADiff(WhyNoFileWasFound(text));
  }
  return diff;
}

}  // namespace fixrunner::orchestrator
