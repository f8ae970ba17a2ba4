#include "executor/toolchains/versions.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace fixrunner::executor {
namespace {

// The first version that does not begin with the first `count` numbers of this one.
Version After(Version version, size_t count) {
  version.parts.resize(count);
  ++version.parts.back();
  return version;
}

}  // namespace

Version Version::Of(absl::string_view text) {
  static const LazyRE2 kFirst = {R"((\d{1,9}))"};
  static const LazyRE2 kNext = {R"(\.(\d{1,9}))"};
  Version version;
  re2::StringPiece rest(text.data(), text.size());
  for (int part = 0; RE2::Consume(&rest, version.parts.empty() ? *kFirst : *kNext, &part);) {
    version.parts.push_back(part);
  }
  return version;
}

std::strong_ordering Version::operator<=>(const Version& other) const {
  for (size_t i = 0; i < std::max(parts.size(), other.parts.size()); ++i) {
    if ((*this)[i] != other[i]) return (*this)[i] <=> other[i];
  }
  return std::strong_ordering::equal;
}

size_t Version::SharedWith(const Version& other) const {
  size_t count = 0;
  while (count < parts.size() && parts[count] == other[count]) ++count;
  return count;
}

bool IsStable(absl::string_view version) {
  return !version.empty() && version.find_first_not_of("0123456789.") == absl::string_view::npos;
}

VersionRange::Span VersionRange::SpanOf(absl::string_view sign, const Version& version,
                                        bool padded) {
  const size_t size = version.parts.size();
  if (size == 0) return {};
  const Version next = After(version, padded ? std::max<size_t>(size, 3) : size);
  if (sign == ">=") return {version};
  if (sign == ">") return {next};
  if (sign == "<") return {{}, version};
  if (sign == "<=") return {{}, next};
  if (sign == "~") return {version, After(version, std::min<size_t>(size, 2))};
  if (sign == "~=" || sign == "~>") return {version, After(version, std::max<size_t>(size - 1, 1))};
  if (sign == "^") return {version, After(version, std::min(size, version.SharedWith({}) + 1))};
  return {version, next, /*outside=*/sign == "!="};
}

std::optional<VersionRange> VersionRange::Parse(absl::string_view text,
                                                ShortVersions short_versions) {
  static const LazyRE2 kHyphen = {R"(^(\S+)\s+-\s+(\S+)$)"};
  static const LazyRE2 kPin = {R"(v?(\d{1,9}(?:\.\d{1,9})*)(?:\.[xX*])*)"};
  static const LazyRE2 kTerm = {
      R"((===?|[<>!~]=|~>|[<>=~^]|)\s*v?(\d{1,9}(?:\.\d{1,9})*|[xX*])((?:\.[xX*])*))"
      R"((?:[-+][\w.]+|\.?(?:a|b|rc|dev|post)\d*)?(?:[\s,]+|$))"};
  VersionRange range;
  text = absl::StripAsciiWhitespace(text);
  if (std::string pin; RE2::FullMatch(std::string(text), *kPin, &pin))
    range.pin_ = Version::Of(pin);
  if (text.empty()) range.alternatives_.emplace_back();
  for (const absl::string_view part : absl::StrSplit(text, '|', absl::SkipWhitespace())) {
    std::string terms(absl::StripAsciiWhitespace(part));
    RE2::Replace(&terms, *kHyphen, R"(>=\1 <=\2)");
    std::vector<Span>& spans = range.alternatives_.emplace_back();
    for (re2::StringPiece rest = terms; !rest.empty();) {
      std::string sign, numbers, wildcard;
      if (!RE2::Consume(&rest, *kTerm, &sign, &numbers, &wildcard)) return std::nullopt;
      const bool padded =
          short_versions == ShortVersions::kPadded && !sign.empty() && wildcard.empty();
      spans.push_back(SpanOf(sign, Version::Of(numbers), padded));
    }
  }
  if (range.alternatives_.empty()) return std::nullopt;
  return range;
}

bool VersionRange::Admits(const Version& version) const {
  const auto holds = [&](const Span& span) {
    return (version >= span.low && (!span.high || version < *span.high)) != span.outside;
  };
  return std::ranges::any_of(alternatives_,
                             [&](const auto& spans) { return std::ranges::all_of(spans, holds); });
}

}  // namespace fixrunner::executor
