#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace fixrunner::executor {

// The numbers of a version. Those that are left out compare as 0.
struct Version {
  // Reads as far as the text is numbers with dots between them.
  static Version Of(absl::string_view text);

  int operator[](size_t index) const { return index < parts.size() ? parts[index] : 0; }
  std::strong_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return *this <=> other == 0; }
  // How many of its first numbers the other has too.
  size_t SharedWith(const Version& other) const;

  std::vector<int> parts;
};

// Whether the text is only numbers and dots, unlike that of a preview or a nightly build.
bool IsStable(absl::string_view version);

// A pin or a range, as npm, Cargo, Poetry or PEP 440 write it.
class VersionRange {
 public:
  // What `3.8` means after `>`, `<=`, `==` and `!=`: all of 3.8, or as in PEP 440 just 3.8.0.
  enum class ShortVersions { kWholeSeries, kPadded };

  // No value: it is neither. Empty text admits every version.
  static std::optional<VersionRange> Parse(
      absl::string_view text, ShortVersions short_versions = ShortVersions::kWholeSeries);

  bool Admits(const Version& version) const;
  // Set if the text was a version alone, which stands for all that begin with it.
  const std::optional<Version>& pin() const { return pin_; }

 private:
  // The versions from `low` up to but not including `high`, or with `outside` all others.
  struct Span {
    Version low;
    std::optional<Version> high;
    bool outside = false;
  };
  static Span SpanOf(absl::string_view sign, const Version& version, bool padded);

  // A version must be in every span of one of these.
  std::vector<std::vector<Span>> alternatives_;
  std::optional<Version> pin_;
};

}  // namespace fixrunner::executor
