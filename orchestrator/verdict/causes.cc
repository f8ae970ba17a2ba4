#include "orchestrator/verdict/causes.h"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "common/text.h"

namespace fixrunner::orchestrator {
namespace {

// Those that are not blank, without colour codes or indent.
std::vector<std::string> PlainLines(absl::string_view text) {
  constexpr size_t kMaxLineBytes = 240;
  static const LazyRE2 kColour = {R"(\x1b\[[\d;]*m)", RE2::Latin1};
  std::string plain(text);
  RE2::GlobalReplace(&plain, *kColour, "");
  std::vector<std::string> lines;
  for (const absl::string_view line : absl::StrSplit(plain, '\n', absl::SkipWhitespace())) {
    lines.push_back(ToValidUtf8(Shortened(absl::StripAsciiWhitespace(line), kMaxLineBytes)));
  }
  return lines;
}

std::string FirstLineWith(auto&& lines, const RE2& pattern) {
  const auto found = std::ranges::find_if(
      lines, [&](const std::string& line) { return RE2::PartialMatch(line, pattern); });
  return found == std::ranges::end(lines) ? "" : *found;
}

}  // namespace

std::string ErrorIn(absl::string_view text) {
  // A traceback ends with its exception, while a compiler or a linter begins with the worst.
  static const LazyRE2 kException = {
      R"(^(?:E +|INTERNALERROR> |Caused by: )?([\w.$]*(?:Error|Exception)(?: \[\w+\])?: .*))"};
  static const LazyRE2 kComplaint = {
      R"(^\S+\.\w+:\d+:\d+: |(?i:(^|\s)(error(\[\w+\])?|fatal|panic):|^\d+:\d+ +error |^\[error\] \S))"
      R"(|: (command )?not found$|: No module named )"};
  const std::vector<std::string> lines = PlainLines(text);
  std::string error;
  if (RE2::PartialMatch(FirstLineWith(std::views::reverse(lines), *kException), *kException,
                        &error)) {
    return error;
  }
  return FirstLineWith(lines, *kComplaint);
}

std::string GistOf(absl::string_view text) {
  if (std::string error = ErrorIn(text); !error.empty()) return error;
  const std::vector<std::string> lines = PlainLines(text);
  return lines.empty() ? "" : lines.back();
}

std::string NetworkErrorIn(absl::string_view text) {
  static const LazyRE2 kUnreachable = {
      R"(\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|ECONNREFUSED|ENOTCACHED)\b|)"
      R"(UnknownHostException|NameResolutionError|GOPROXY=off|fetch failed|)"
      R"((?i:failure in name resolution|name or service not known|network is unreachable|)"
      R"(could(n't| not) resolve host|no such host|connection refused|failed to lookup address|)"
      R"(in offline mode|--offline was specified))"};
  return FirstLineWith(PlainLines(text), *kUnreachable);
}

bool SaysNoTests(absl::string_view output) {
  static const LazyRE2 kNone = {
      R"((?m)^(?:\x1b\[[\d;]*m|Error: |\[INFO\] |[^\w\n])*)"
      R"((No tests? (files )?(were )?(found|to run)|Couldn\S+t find any files to test|)"
      R"(no tests ran in |Ran 0 tests in ))",
      RE2::Latin1};
  return RE2::PartialMatch({output.data(), output.size()}, *kNone);
}

}  // namespace fixrunner::orchestrator
