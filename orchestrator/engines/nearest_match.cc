#include "orchestrator/engines/nearest_match.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace fixrunner::orchestrator {
namespace {

// Compares two sets of lines by the pairs of neighbouring characters that they share.
class PairTally {
 public:
  explicit PairTally(const std::vector<absl::string_view>& wanted) {
    for (const absl::string_view line : wanted) {
      ForEachPair(line, [&](int& lacking) {
        ++lacking;
        ++wanted_;
      });
    }
  }

  void Add(absl::string_view line) {
    ForEachPair(line, [&](int& lacking) { ++(lacking-- > 0 ? shared_ : extra_); });
  }
  void Remove(absl::string_view line) {
    ForEachPair(line, [&](int& lacking) { --(++lacking > 0 ? shared_ : extra_); });
  }

  // What is extra costs little, since a piece may be part of a line.
  double Likeness() const {
    return shared_ * 5 < wanted_ * 3 || shared_ == 0 ? 0 : shared_ / (wanted_ + extra_ / 8);
  }

 private:
  void ForEachPair(absl::string_view line, const auto& visit) {
    uint16_t pair = 0;
    for (const unsigned char c : line) {
      if (absl::ascii_isspace(c)) continue;
      pair = static_cast<uint16_t>(pair << 8 | c);
      if (pair > UINT8_MAX) visit(lacking_[pair]);
    }
  }

  std::vector<int> lacking_ = std::vector<int>(UINT16_MAX + 1);
  double wanted_ = 0;
  double shared_ = 0;
  double extra_ = 0;
};

}  // namespace

absl::string_view NearestMatch(absl::string_view text, absl::string_view piece) {
  const std::vector<absl::string_view> wanted = absl::StrSplit(piece, '\n', absl::SkipWhitespace());
  const std::vector<absl::string_view> lines = absl::StrSplit(text, '\n', absl::SkipWhitespace());
  const size_t height = std::min(wanted.size(), lines.size());
  if (height == 0) return "";
  PairTally tally(wanted);
  absl::string_view nearest;
  double best = 0;
  for (size_t last = 0; last < lines.size(); ++last) {
    tally.Add(lines[last]);
    if (last + 1 < height) continue;
    const absl::string_view first = lines[last + 1 - height];
    if (tally.Likeness() > best) {
      best = tally.Likeness();
      nearest = {first.data(), lines[last].data() - first.data() + lines[last].size()};
    }
    tally.Remove(first);
  }
  return nearest;
}

}  // namespace fixrunner::orchestrator
