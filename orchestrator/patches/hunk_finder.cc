#include "orchestrator/patches/hunk_finder.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr int64_t kBaseBudget = 20'000'000;
constexpr int64_t kBudgetPerByte = 100;

absl::string_view Trimmed(absl::string_view line) {
  return absl::StripTrailingAsciiWhitespace(line);
}

absl::StatusOr<int64_t> Nearest(std::vector<int64_t> starts, std::optional<int64_t> hint,
                                bool by_any_margin) {
  if (starts.size() == 1) return starts[0];
  if (hint) {
    const auto distance = [&](int64_t start) { return std::abs(start - *hint); };
    std::partial_sort(starts.begin(), starts.begin() + 2, starts.end(), [&](int64_t a, int64_t b) {
      return std::pair(distance(a), -a) < std::pair(distance(b), -b);
    });
    if (by_any_margin || 2 * distance(starts[0]) < distance(starts[1])) return starts[0];
  }
  return FailedPrecondition("is ambiguous: its context matches in ", starts.size(),
                            " places, such as lines ", std::min(starts[0], starts[1]) + 1, " and ",
                            std::max(starts[0], starts[1]) + 1,
                            "; give it more context or the right line number");
}

bool IsSameLine(absl::string_view file_line, const HunkLine& line) {
  const bool has_newline = absl::ConsumeSuffix(&file_line, "\n");
  return has_newline == line.has_newline && file_line == line.text;
}

}  // namespace

HunkFinder::HunkFinder(absl::Span<const absl::string_view> file)
    : file_(file), budget_(kBaseBudget) {
  for (const absl::string_view line : file) budget_ += kBudgetPerByte * std::ssize(line);
}

absl::StatusOr<int64_t> HunkFinder::Find(absl::Span<const HunkLine> old_lines,
                                         std::optional<int64_t> hint, bool as_git) {
  if (hint && MatchesAt(*hint + drift_, old_lines)) return *hint + drift_;
  if (hint && MatchesAt(*hint, old_lines)) {
    drift_ = 0;
    return *hint;
  }
  ASSIGN_OR_RETURN(std::vector<int64_t> starts, AllMatches(old_lines));
  const auto is_exact = [&](int64_t start) { return IsExactAt(start, old_lines); };
  const bool any_exact = std::any_of(starts.begin(), starts.end(), is_exact);
  if (any_exact) {
    std::erase_if(starts, [&](int64_t start) { return !is_exact(start); });
  }
  if (!hint) return Nearest(std::move(starts), std::nullopt, false);
  ASSIGN_OR_RETURN(const int64_t start,
                   Nearest(std::move(starts), *hint + drift_, as_git && any_exact));
  drift_ = start - *hint;
  return start;
}

bool HunkFinder::MatchesAt(int64_t start, absl::Span<const HunkLine> old_lines) {
  --budget_;
  if (start < 0 || start + std::ssize(old_lines) > std::ssize(file_)) return false;
  for (const HunkLine& line : old_lines) {
    const absl::string_view file_line = file_[start++];
    budget_ -= std::ssize(file_line) + std::ssize(line.text);
    if (Trimmed(file_line) != Trimmed(line.text)) return false;
  }
  return true;
}

bool HunkFinder::IsExactAt(int64_t start, absl::Span<const HunkLine> old_lines) const {
  return std::all_of(old_lines.begin(), old_lines.end(),
                     [&](const HunkLine& line) { return IsSameLine(file_[start++], line); });
}

// Tries only the places of the hunk's rarest line.
absl::StatusOr<std::vector<int64_t>> HunkFinder::AllMatches(absl::Span<const HunkLine> old_lines) {
  if (places_.empty()) {
    for (int64_t i = 0; i < std::ssize(file_); ++i) places_[Trimmed(file_[i])].push_back(i);
  }
  absl::Span<const int64_t> rarest;
  int64_t offset = 0;
  for (int64_t i = 0; i < std::ssize(old_lines); ++i) {
    const auto found = places_.find(Trimmed(old_lines[i].text));
    if (found == places_.end()) {
      return absl::NotFoundError(
          absl::StrCat("does not apply: the file has no line ", Quoted(old_lines[i].text)));
    }
    if (i == 0 || found->second.size() < rarest.size()) {
      rarest = found->second;
      offset = i;
    }
  }
  std::vector<int64_t> starts;
  for (const int64_t place : rarest) {
    if (MatchesAt(place - offset, old_lines)) starts.push_back(place - offset);
    if (budget_ < 0) {
      return FailedPrecondition(
          "is ambiguous: the file repeats itself too much to search; give the right line numbers");
    }
  }
  if (starts.empty()) {
    return absl::NotFoundError("does not apply: its lines are in the file, but nowhere in a row");
  }
  return starts;
}

}  // namespace fixrunner::orchestrator
