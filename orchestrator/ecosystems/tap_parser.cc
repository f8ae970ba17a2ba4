#include "orchestrator/ecosystems/tap_parser.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kIndent = 4;
constexpr size_t kMaxDepth = 32;
constexpr size_t kMaxTextBytes = 2000;
constexpr size_t kMaxKeptBytes = size_t{128} << 20;

re2::StringPiece Piece(absl::string_view text) { return {text.data(), text.size()}; }

// Takes the word off the start of the text, if it is there as a whole word.
bool ConsumeWord(absl::string_view& text, absl::string_view word) {
  const bool ends_there = text.size() <= word.size() || text[word.size()] == ' ';
  return ends_there && absl::ConsumePrefix(&text, word);
}

}  // namespace

void TapParser::Add(absl::string_view line) {
  const size_t indent = line.find_first_not_of(' ');
  if (indent == line.npos || gave_up_) return;
  absl::string_view text = absl::StripTrailingAsciiWhitespace(line.substr(indent, kMaxTextBytes));
  if (TakeDiagnostics(indent, text) || indent % kIndent != 0 || indent > kIndent * kMaxDepth)
    return;
  const size_t depth = indent / kIndent;

  static const LazyRE2 kPlan = {R"(1\.\.(\d{1,9})(\s*#.*)?)", RE2::Latin1};
  if (const bool ok = ConsumeWord(text, "ok"); ok || ConsumeWord(text, "not ok")) {
    AddPoint(depth, ok, text);
  } else if (absl::StartsWith(text, "# Subtest")) {
    LevelAt(depth).has_heading = true;
  } else if (absl::StartsWith(text, "Bail out!")) {
    gave_up_ = true;
  } else if (depth == 0 && absl::StartsWith(text, "TAP version ")) {
    ++plans_owed_;
  } else if (int count = 0;
             absl::StartsWith(text, "1..") && RE2::FullMatch(Piece(text), *kPlan, &count)) {
    LevelAt(depth);
    if (depth > 0) return;
    has_plan_ = true;
    if (plans_owed_ > 0) --plans_owed_;
    planned_ += count;
  }
}

bool TapParser::is_complete() const {
  return has_plan_ && plans_owed_ == 0 && planned_ == top_points_ && levels_.size() == 1 &&
         !gave_up_;
}

TapParser::Level& TapParser::LevelAt(size_t depth) {
  diagnostics_ = nullptr;
  if (levels_.size() <= depth) levels_.resize(depth + 1);
  return levels_[depth];
}

// A YAML block, or a comment, after a point.
bool TapParser::TakeDiagnostics(size_t indent, absl::string_view text) {
  if (yaml_indent_ && indent < *yaml_indent_) yaml_indent_.reset();
  if (text == (yaml_indent_ ? "..." : "---") && indent == yaml_indent_.value_or(indent) &&
      indent > 0) {
    yaml_indent_ = yaml_indent_ ? std::nullopt : std::optional(indent);
    return true;
  }
  const bool is_comment = absl::StartsWith(text, "#") && !absl::StartsWith(text, "# Subtest");
  if (!yaml_indent_ && !is_comment) return false;
  if (diagnostics_ != nullptr && diagnostics_->size() < kMaxTextBytes) {
    absl::StrAppend(diagnostics_, "\n", text);
    kept_bytes_ += text.size();
  }
  return true;
}

void TapParser::AddPoint(size_t depth, bool ok, absl::string_view text) {
  // The number, the name, and what follows it: a directive, a time, or a buffered test's brace.
  static const LazyRE2 kParts = {
      R"((?i)\s*\d*\s*(?:- ?)?(.*?)\s*(?:(?:^|[^\\])#\s*(?:(skip|todo)|time=).*| in \d+ms|\{)?)",
      RE2::Latin1};
  Point point;
  std::string directive;
  RE2::FullMatch(Piece(text), *kParts, &point.name, &directive);
  LevelAt(depth);

  Level inner;
  const bool has_children = levels_.size() > depth + 1;
  if (has_children) inner = std::move(levels_[depth + 1]);
  levels_.resize(depth + 1);
  Level& level = levels_.back();
  for (Point& child : inner.points) {
    child.name = absl::StrCat(point.name, " > ", child.name);
    kept_bytes_ += point.name.size();
    gave_up_ |= kept_bytes_ > kMaxKeptBytes;
    if (!gave_up_) level.points.push_back(std::move(child));
  }

  const bool failed = directive.empty() && (!ok || inner.has_failure);
  point.status = failed              ? v1::TestResult::STATUS_FAILED
                 : directive.empty() ? v1::TestResult::STATUS_PASSED
                                     : v1::TestResult::STATUS_SKIPPED;
  if (failed) point.message = inner.first_failure.empty() ? point.name : inner.first_failure;
  if (failed && !std::exchange(level.has_failure, true)) {
    level.first_failure = point.message;
    diagnostics_ = &level.first_failure;
  }
  top_points_ += depth == 0 ? 1 : 0;
  const bool is_named = std::exchange(level.has_heading, false) || has_children;
  if (!is_named && depth > 0) return;

  point.is_loose = !is_named;
  kept_bytes_ += sizeof(Point) + point.name.size() + point.message.size();
  gave_up_ |= kept_bytes_ > kMaxKeptBytes;
  Point& kept = level.points.emplace_back(std::move(point));
  if (failed) diagnostics_ = &kept.message;
}

}  // namespace fixrunner::orchestrator
