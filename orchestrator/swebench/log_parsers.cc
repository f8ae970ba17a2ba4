#include "orchestrator/swebench/log_parsers.h"

#include <re2/re2.h>

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace fixrunner::orchestrator {
namespace {

using absl::string_view;

constexpr string_view kStatusWords[] = {"PASSED", "FAILED", "SKIPPED", "ERROR", "XFAIL"};

re2::StringPiece ForRe2(string_view text) { return {text.data(), text.size()}; }

// Whether it is one character, and Python takes that for white space.
bool IsPythonSpace(string_view bytes) {
  static const RE2& space = PythonPattern(R"(\s)");
  if (bytes.size() > 1)
    return !absl::ascii_isascii(bytes[0]) && RE2::FullMatch(ForRe2(bytes), space);
  return !bytes.empty() && (absl::ascii_isspace(bytes[0]) || (bytes[0] >= 0x1c && bytes[0] < 0x20));
}

// In bytes, of one character. 0 if there is none.
size_t SpaceWidth(string_view text, bool at_end) {
  for (size_t size = 1; size <= std::min<size_t>(3, text.size()); ++size) {
    if (IsPythonSpace(text.substr(at_end ? text.size() - size : 0, size))) return size;
  }
  return 0;
}

string_view WithoutSpaces(string_view text) {
  while (const size_t size = SpaceWidth(text, /*at_end=*/false)) text.remove_prefix(size);
  while (const size_t size = SpaceWidth(text, /*at_end=*/true)) text.remove_suffix(size);
  return text;
}

std::vector<string_view> SplitAtSpaces(string_view line) {
  std::vector<string_view> words;
  while (!(line = WithoutSpaces(line)).empty()) {
    size_t end = 1;
    while (end < line.size() && SpaceWidth(line.substr(end), /*at_end=*/false) == 0) ++end;
    words.push_back(line.substr(0, end));
    line.remove_prefix(end);
  }
  return words;
}

string_view UpTo(string_view text, string_view mark) { return text.substr(0, text.find(mark)); }

// Calls `visit` with the whole match and its first three groups.
template <typename Visit>
void ForEachLogMatch(string_view log, const RE2& pattern, const Visit& visit) {
  string_view groups[4];
  re2::StringPiece pieces[4];
  for (size_t start = 0;
       pattern.Match(ForRe2(log), start, log.size(), RE2::UNANCHORED, pieces, 4);) {
    for (int i = 0; i < 4; ++i) groups[i] = string_view(pieces[i].data(), pieces[i].size());
    visit(groups);
    start = groups[0].data() + groups[0].size() - log.data();
  }
}

bool BeginsWithStatus(string_view line) {
  return std::ranges::any_of(kStatusWords, [&](auto word) { return absl::StartsWith(line, word); });
}

// Not `SKIPPED [2] a.py:3: why`, which counts tests.
bool NamesTest(const std::vector<string_view>& words) {
  static const RE2& count = PythonPattern(R"(\[\d+\])");
  return words.size() > 1 && (words[0] != "SKIPPED" || !RE2::FullMatch(ForRe2(words[1]), count));
}

// Reads lines such as `PASSED a.py::b`, where the id ends at its first space.
LoggedTests ParseSummary(string_view log, std::string (*respell)(string_view id)) {
  LoggedTests tests;
  for (const string_view line : absl::StrSplit(log, '\n')) {
    if (!BeginsWithStatus(line)) continue;
    const std::string text = absl::StartsWith(line, "FAILED")
                                 ? absl::StrReplaceAll(line, {{" - ", " "}})
                                 : std::string(line);
    const std::vector<string_view> words = SplitAtSpaces(text);
    if (NamesTest(words)) tests.Set(respell(words[1]), words[0]);
  }
  return tests;
}

LoggedTests ParsePytestLog(string_view log) {
  return ParseSummary(log, [](string_view id) { return std::string(id); });
}

LoggedTests ParseMatplotlibLog(string_view log) {
  return ParsePytestLog(
      absl::StrReplaceAll(log, {{"MouseButton.LEFT", "1"}, {"MouseButton.RIGHT", "3"}}));
}

// `t[/tmp/a/b]` is `t[/b]`, and what follows the last bracket goes.
LoggedTests ParsePytestOptionsLog(string_view log) {
  return ParseSummary(log, [](string_view id) {
    const size_t open = id.find('[');
    const size_t close = id.rfind(']');
    if (close == id.npos || open > close) return std::string(id);
    string_view option = id.substr(open + 1, close - open - 1);
    if (absl::StartsWith(option, "/") && !absl::StartsWith(option, "//") &&
        !absl::StrContains(option, '*')) {
      option.remove_prefix(option.rfind('/'));
    }
    return absl::StrCat(id.substr(0, open), "[", option, "]");
  });
}

// Ids keep their spaces, colours are dropped, and the status may come last.
LoggedTests ParsePytestV2Log(string_view log) {
  static const RE2& colour = PythonPattern(R"(\[\d+m)");
  LoggedTests tests;
  for (const string_view raw : absl::StrSplit(log, '\n')) {
    std::string line(raw);
    RE2::GlobalReplace(&line, colour, "");
    std::erase_if(line, [](unsigned char c) { return c > 0 && c < ' '; });
    if (BeginsWithStatus(line)) {
      const auto words = SplitAtSpaces(line.starts_with("FAILED") ? UpTo(line, " - ") : line);
      if (NamesTest(words)) tests.Set(absl::StrJoin(words.begin() + 1, words.end(), " "), words[0]);
    } else if (std::ranges::any_of(kStatusWords, [&](auto s) { return absl::EndsWith(line, s); })) {
      const std::vector<string_view> words = SplitAtSpaces(line);
      if (words.size() < 2) continue;
      tests.Set(absl::StrJoin(words.begin(), words.end() - 1, " "), words.back());
    }
  }
  return tests;
}

LoggedTests ParseSeabornLog(string_view log) {
  LoggedTests tests;
  for (const string_view line : absl::StrSplit(log, '\n')) {
    const std::vector<string_view> words = SplitAtSpaces(line);
    if (words.size() < 2) continue;
    if (absl::StartsWith(line, "FAILED")) {
      tests.Set(words[1], "FAILED");
    } else if (absl::StrContains(line, " PASSED ")) {
      if (words[1] == "PASSED") tests.Set(words[0], "PASSED");
    } else if (absl::StartsWith(line, "PASSED")) {
      tests.Set(words[1], "PASSED");
    }
  }
  return tests;
}

LoggedTests ParseSympyLog(string_view log) {
  static const RE2& heading = PythonPattern(R"(_* (.*\.py:.*) _*)");
  constexpr std::pair<string_view, string_view> kEndings[] = {
      {" E", "ERROR"}, {" F", "FAILED"}, {" ok", "PASSED"}};
  LoggedTests tests;
  ForEachLogMatch(log, heading, [&](const auto& groups) { tests.Set(groups[1], "FAILED"); });
  for (string_view line : absl::StrSplit(log, '\n')) {
    line = WithoutSpaces(line);
    if (!absl::StartsWith(line, "test_")) continue;
    for (const auto& [ending, status] : kEndings) {
      if (absl::EndsWith(line, ending)) tests.Set(SplitAtSpaces(line)[0], status);
    }
  }
  return tests;
}

void ReadDjangoLine(string_view line, LoggedTests& tests) {
  constexpr string_view kMigration = "Applying sites.0002_alter_domain_unique...";
  for (const string_view ending : {" ... ok", " ... OK", " ...  OK"}) {
    if (!absl::EndsWith(line, ending)) continue;
    if (absl::StartsWith(line, absl::StrCat(kMigration, "test_no_migrations"))) {
      line.remove_prefix(kMigration.size());
    }
    tests.Set(absl::StripSuffix(line, ending), "PASSED");
  }
  if (absl::StrContains(line, " ... skipped")) tests.Set(UpTo(line, " ... skipped"), "SKIPPED");
  for (const auto& [word, status] : {std::pair("FAIL", "FAILED"), std::pair("ERROR", "ERROR")}) {
    const std::string ending = absl::StrCat(" ... ", word);
    if (absl::EndsWith(line, ending)) tests.Set(UpTo(line, ending), status);
    if (!absl::StartsWith(line, absl::StrCat(word, ":"))) continue;
    if (const std::vector<string_view> words = SplitAtSpaces(line); words.size() > 1) {
      tests.Set(words[1], status);
    } else {
      tests.fatal_line = std::string(line);
    }
  }
}

LoggedTests ParseDjangoLog(string_view log) {
  constexpr string_view kAlwaysPasses = "--version is equivalent to version";
  static const RE2* const interrupted[] = {
      &PythonPattern(R"((?m)^(.*?)\s\.\.\.\sTesting against Django installed in (?s:.*?))"
                     R"( silenced\)\.\nok$)"),
      &PythonPattern(R"((?m)^(.*?)\s\.\.\.\sInternal Server Error: /.*/\nok$)"),
      &PythonPattern(R"((?m)^(.*?)\s\.\.\.\sSystem check identified no issues \(0 silenced\))"
                     R"(\nok$)")};
  LoggedTests tests;
  string_view begun;
  for (string_view line : absl::StrSplit(log, '\n')) {
    line = WithoutSpaces(line);
    if (absl::StrContains(line, kAlwaysPasses)) tests.Set(kAlwaysPasses, "PASSED");
    if (absl::StrContains(line, " ... ")) begun = UpTo(line, " ... ");
    ReadDjangoLine(line, tests);
    if (absl::StartsWith(line, "ok") && !begun.empty()) tests.Set(begun, "PASSED");
  }
  for (const RE2* pattern : interrupted) {
    ForEachLogMatch(log, *pattern, [&](const auto& groups) { tests.Set(groups[1], "PASSED"); });
  }
  return tests;
}

// For a runner that prints a line for each test. `marks` are those of passing, failing and
// skipping.
LoggedTests ParseMarkedLines(string_view log, const RE2& pattern,
                             std::initializer_list<string_view> marks, bool strips_ids = false) {
  const bool is_id_first = pattern.NamedCapturingGroups().at("id") == 1;
  LoggedTests tests;
  std::string first;
  std::string second;
  for (const string_view line : absl::StrSplit(log, '\n')) {
    if (!RE2::FullMatch(ForRe2(WithoutSpaces(line)), pattern, &first, &second)) continue;
    const string_view id = is_id_first ? first : second;
    const auto* mark = std::ranges::find(marks, string_view(is_id_first ? second : first));
    tests.Set(strips_ids ? WithoutSpaces(id) : id, kStatusWords[mark - marks.begin()]);
  }
  return tests;
}

LoggedTests ParseGoLog(string_view log) {
  static const RE2& line = PythonPattern(R"(--- (PASS|FAIL|SKIP): (?P<id>.+) \(.+\))");
  return ParseMarkedLines(log, line, {"PASS", "FAIL", "SKIP"});
}

LoggedTests ParseCargoLog(string_view log) {
  static const RE2& line =
      PythonPattern(R"(test\s+(?P<id>[^\t-\r\x1c-\x1f\x85\p{Z}]+)\s+\.\.\.\s+(ok|FAILED))");
  return ParseMarkedLines(log, line, {"ok", "FAILED"});
}

LoggedTests ParseJestLog(string_view log) {
  static const RE2& line = PythonPattern(R"((✓|✕|○)\s(?P<id>.+?)(?:\s\(\d+\s*m?s\))?)");
  return ParseMarkedLines(log, line, {"✓", "✕", "○"}, /*strips_ids=*/true);
}

LoggedTests ParseVitestLog(string_view log) {
  static const RE2& line =
      PythonPattern(R"((✓|×|↓)\s(?P<id>.+?)(?:\s(?:\d+\s*m?s?|\[skipped\]))?)");
  return ParseMarkedLines(log, line, {"✓", "×", "↓"});
}

LoggedTests ParseTapLog(string_view log) {
  static const RE2& line = PythonPattern(R"((ok|not ok) \d+ (?P<id>.+))");
  return ParseMarkedLines(log, line, {"ok", "not ok"});
}

struct NamedParser {
  LogParser parser;
  // Its names less `parse_log_`, and the repositories that use it.
  string_view names;
};

constexpr NamedParser kLogParsers[] = {
    {{ParsePytestLog, true},
     "pytest astroid flask marshmallow pvlib pyvista sqlfluff xarray marshmallow-code/marshmallow "
     "pallets/flask pvlib/pvlib-python pydata/xarray pylint-dev/astroid pytest-dev/pytest "
     "pyvista/pyvista sqlfluff/sqlfluff"},
    {{ParsePytestOptionsLog, true},
     "pytest_options pydicom pylint requests psf/requests pydicom/pydicom pylint-dev/pylint"},
    {{ParsePytestV2Log, true},
     "pytest_v2 astropy scikit sphinx astropy/astropy scikit-learn/scikit-learn sphinx-doc/sphinx"},
    {{ParseMatplotlibLog, true}, "matplotlib matplotlib/matplotlib"},
    {{ParseSeabornLog, true}, "seaborn mwaskom/seaborn"},
    {{ParseSympyLog, true}, "sympy sympy/sympy"},
    {{ParseDjangoLog, true}, "django django/django"},
    {{ParseGoLog},
     "gotest caddyserver/caddy gin-gonic/gin gohugoio/hugo hashicorp/terraform "
     "prometheus/prometheus"},
    {{ParseCargoLog},
     "cargo astral-sh/ruff burntsushi/ripgrep nushell/nushell sharkdp/bat tokio-rs/axum "
     "tokio-rs/tokio uutils/coreutils"},
    {{ParseJestLog}, "jest babel/babel facebook/docusaurus"},
    {{ParseVitestLog}, "vitest vuejs/core"},
    {{ParseTapLog}, "tap axios/axios mrdoob/three.js"},
};

}  // namespace

const RE2& PythonPattern(string_view pattern) {
  return *new RE2(absl::StrReplaceAll(
      pattern, {{R"(\s)", R"([\t-\r\x1c-\x1f\x85\p{Z}])"}, {R"(\d)", R"(\p{Nd})"}}));
}

void LoggedTests::Set(absl::string_view id, absl::string_view status) {
  by_id.try_emplace(std::string(id), Entry{.position = by_id.size()}).first->second.status =
      std::string(status);
}

const LogParser* FindLogParser(const v1::SwebenchRow& row) {
  const string_view wanted =
      row.log_parser().empty() ? row.repo() : absl::StripPrefix(row.log_parser(), "parse_log_");
  for (const NamedParser& named : kLogParsers) {
    for (const string_view name : absl::StrSplit(named.names, ' ')) {
      if (absl::EqualsIgnoreCase(name, wanted)) return &named.parser;
    }
  }
  return nullptr;
}

}  // namespace fixrunner::orchestrator
