#include "orchestrator/ecosystems/test_text.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kNowhere = absl::string_view::npos;

struct IdParts {
  std::vector<absl::string_view> names;
  // They stand in quotes, and are no identifiers.
  bool are_titles = false;
  // Parameters or subtests follow them.
  bool has_more = false;
};

IdParts PartsOf(absl::string_view id) {
  const size_t scope = id.find("::");
  if (id.find(" > ") < scope) return {absl::StrSplit(id, " > "), /*are_titles=*/true};
  constexpr absl::string_view kDoctest = ".rs - ";
  const size_t doctest = id.find(kDoctest);
  const size_t start = doctest < scope ? doctest + kDoctest.size() : scope == kNowhere ? 0 : scope;
  const size_t end = id.find_first_of("[(/ ", start);
  return {.names = absl::StrSplit(id.substr(start, end - start), absl::ByAnyChar(":."),
                                  absl::SkipEmpty()),
          .has_more = end != kNowhere};
}

size_t FindName(absl::string_view text, absl::string_view name, bool is_title) {
  const absl::string_view before = is_title ? "'\"`" : " \t(";
  const absl::string_view after = is_title ? before : " \t(){:<,";
  for (size_t at = text.find(name, 1); at != kNowhere; at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    if (end < text.size() && absl::StrContains(before, text[at - 1]) &&
        absl::StrContains(after, text[end])) {
      const size_t line = text.rfind('\n', at) + 1;
      const absl::string_view lead = absl::StripAsciiWhitespace(text.substr(line, at - line));
      if (!absl::StartsWith(lead, "//") && !absl::StartsWith(lead, "#")) return at;
    }
  }
  return kNowhere;
}

size_t IndentOf(absl::string_view line) { return line.find_first_not_of(" \t\r\n"); }

absl::string_view LineFrom(absl::string_view text, size_t start) {
  const size_t end = text.find('\n', start);
  return text.substr(start, end == kNowhere ? end : end + 1 - start);
}

size_t StartOfLine(absl::string_view text, size_t at) {
  return at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
}

size_t StartOfDecorators(absl::string_view text, size_t start, size_t indent) {
  size_t first = start;
  while (start > 0) {
    start = StartOfLine(text, start - 1);
    const absl::string_view line = LineFrom(text, start);
    const size_t own = IndentOf(line);
    if (own == kNowhere || own < indent) break;
    if (own > indent || line[own] == ')') continue;
    if (line[own] != '@' && !absl::StartsWith(line.substr(own), "#[") &&
        !absl::StartsWith(line.substr(own), "///")) {
      break;
    }
    first = start;
  }
  return first;
}

}  // namespace

absl::string_view BlockAt(absl::string_view text, size_t at) {
  const size_t start = StartOfLine(text, at);
  const size_t indent = IndentOf(LineFrom(text, start));
  size_t end = start + LineFrom(text, start).size();
  for (size_t next = end; next < text.size();) {
    const absl::string_view line = LineFrom(text, next);
    const size_t own = IndentOf(line);
    next += line.size();
    if (own == kNowhere) continue;
    if (own < indent || (own == indent && !absl::StrContains(")]{}(", line[own]))) break;
    end = next;
  }
  const size_t first = StartOfDecorators(text, start, indent);
  return text.substr(first, end - first);
}

absl::string_view OwnNameOf(absl::string_view id) {
  const IdParts parts = PartsOf(id);
  return parts.names.empty() ? id : id.substr(OffsetOf(parts.names.back(), id));
}

TestText FindTestText(const Tree& tree, const v1::TestResult& test) {
  const absl::string_view file = TextOf(tree, test.file());
  const IdParts parts = PartsOf(test.id());
  TestText found{.text = file};
  size_t place = kNowhere;
  for (const absl::string_view& name : parts.names) {
    size_t at = name.empty() ? kNowhere : FindName(found.text, name, parts.are_titles);
    if (at != kNowhere) {
      at += OffsetOf(found.text, file);
    } else if (&name == &parts.names.back() && !name.empty()) {
      // It may be inherited, or lie in a function that its suite calls.
      at = FindName(file, name, parts.are_titles);
    }
    found.is_exact = at != kNowhere && !parts.has_more;
    if (at == kNowhere) continue;
    found.names.emplace_back(name);
    found.text = BlockAt(file, place = at);
  }
  if (place != kNowhere) {
    found.line = 1 + static_cast<int>(std::ranges::count(file.substr(0, place), '\n'));
  }
  return found;
}

const TestText& TestFinder::Find(const v1::TestResult& test) {
  const IdParts parts = PartsOf(test.id());
  const auto [known, is_new] = found_.try_emplace(
      absl::StrCat(test.file(), parts.has_more ? "\n+" : "\n", absl::StrJoin(parts.names, "\n")));
  if (is_new) known->second = FindTestText(tree_, test);
  return known->second;
}

}  // namespace fixrunner::orchestrator
