#include "orchestrator/runs/hunks/suspicions.h"

#include <algorithm>
#include <bit>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/text.h"
#include "orchestrator/ecosystems/cmake/source.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/runs/hunks/source_hunks.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kMostSuspicions = 50;
// Longer lines are generated.
constexpr size_t kLongestLineRead = 1000;

// What a line has that asks whether a test is running. Empty if nothing.
std::string QuestionAboutTests(absl::string_view code) {
  static const LazyRE2 kQuestion = {
      R"(\b(?:PYTEST_(?:CURRENT_TEST|VERSION|XDIST_WORKER)|JEST_WORKER_ID|VITEST(?:_\w+_ID)?)"
      R"(|NODE_TEST_CONTEXT|MOCHA_WORKER_ID|TAP_CHILD_ID|NEXTEST|CTEST_INTERACTIVE_DEBUG_MODE)"
      R"(|FIXRUNNER_(?:PYTHON_HOOKS|GRADLE_TESTS))\b)"
      R"(|['"]_?(?:pytest|unittest)['"] +(?:not +)?in +sys\.\w+)"
      R"(|sys\.modules(?:\.get\(|\[)['"]_?(?:pytest|unittest)['"][\])]?)"
      R"(|\b(?:\w+_ENV|env\.MODE)['"\])]* *[!=]==? *['"]test(?:ing)?['"])"
      R"(|['"]test['"] *[!=]==? *[\w.]+_ENV)"
      R"(|typeof +(?:global(?:This)?\.)?(?:jest|describe) *[!=]==?|typeof +it *!==? *.undefined.)"
      R"re(|\btesting\.Testing\(\)|Lookup\("test\.\w+"\)|os\.Args\b.*"(?:\.test|-test\.\w*)"\)?)re"
      R"(|\bcfg!\((?:not\()?test\)+|\bcfg\(not\(test\)\))"
      R"re(|"(?:surefire\.[\w.]+|org\.gradle\.test\.worker)")re"
      R"(|(?:forName|getClassName\(\)\.\w+)\("org\.(?:junit|testng)[\w.]*"\))"
      R"(|UnitTest::GetInstance\(\))",
      RE2::Latin1};
  static const LazyRE2 kCallers = {
      R"(inspect\.(?:stack|currentframe)|_getframe|extract_stack|\bco_(?:file)?name\b)"
      R"(|\bframe\w*\.(?:function|filename)\b|(?:Error\(\)|\berr\w*|\be)\.stack\b)"
      R"(|runtime\.(?:Caller|Stack|FuncForPC)|debug\.Stack|getStackTrace|getMethodName)"
      R"(|thread::current|(?:sys|process)\.argv)",
      RE2::Latin1};
  static const LazyRE2 kTestName = {
      R"(['"/][._]?(?:py|unit)?(?:[Tt]ests?|spec|jest|mocha|vitest)(?:[._A-Z][\w.]*)?['"/])",
      RE2::Latin1};
  if (const auto found = FirstMatch(code, *kQuestion)) return std::string((*found)[0]);
  const auto callers = FirstMatch(code, *kCallers);
  const auto name = callers ? FirstMatch(code, *kTestName) : std::nullopt;
  // A program may well have a command of that name.
  if (!name || (absl::EndsWith((*callers)[0], "argv") && (*name)[0].substr(1, 4) == "test")) {
    return "";
  }
  return absl::StrCat((*name)[0], " in ", (*callers)[0]);
}

struct CodeLiteral {
  // Without quotes, escaping backslashes, or the separators of digits.
  std::string value;
  bool is_number;
  // The line's mask on either side of it.
  absl::string_view before;
  absl::string_view after;
};

std::vector<CodeLiteral> LiteralsOn(const CodeText& code, int line) {
  static const LazyRE2 kToken = {R"(("+)|(\d[\d_]*(?:\.\d+)?)\w*|[\w$]+)", RE2::Latin1};
  const absl::string_view mask = code.Mask(line, line + 1);
  std::vector<CodeLiteral> literals;
  if (mask.size() > kLongestLineRead) return literals;
  for (const Captures& found : EveryMatch(mask, *kToken)) {
    const size_t at = OffsetOf(found[0], mask);
    CodeLiteral literal{absl::StrReplaceAll(found[2], {{"_", ""}}), !found[2].empty(),
                        mask.substr(0, at), mask.substr(at + found[0].size())};
    if (found[1].size() > 2) {
      const absl::string_view quoted = code.Text(line, line + 1).substr(at, found[1].size());
      literal.value =
          absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{"\\'", "'"}, {"\\\"", "\""}});
    }
    if (!literal.value.empty()) literals.push_back(std::move(literal));
  }
  return literals;
}

bool IsComparedWith(const CodeLiteral& literal) {
  static const LazyRE2 kBefore = {
      R"((?:[=!]=|\s-eq|\[ .* =|\b(?:is|in|case|when))"
      R"(|(?i:equals?\w*|\beq|cmp|(?:starts|ends)_?with|HasPrefix|HasSuffix|includes|contains))"
      R"(\((?:[\w.&*]+, *)?))"
      R"((?:[\s(\[{&-]|\[\]\w+\{|vec!|Some\(|(?:"+|[\d.]+) *[,|])*[bru]?$)",
      RE2::Latin1};
  static const LazyRE2 kAfter = {
      R"(^(?: *[,|] *(?:"+|[\d.]+))*(?:[\s\]]*(?:[=!]=|in\b|\.equals|\.includes)|\)? *[=-]>))",
      RE2::Latin1};
  return HasMatch(literal.before, *kBefore) || HasMatch(literal.after, *kAfter);
}

bool IsLookupKey(const CodeLiteral& literal) {
  static const LazyRE2 kEntryStart = {R"((?:^|[{,])[\s(]*$)", RE2::Latin1};
  static const LazyRE2 kEntryEnd = {R"(^(?: *, *(?:"+|[\d.]+))*\)? *:)", RE2::Latin1};
  static const LazyRE2 kLookup = {R"((?:\w\[|\.(?:put|has|insert)\(|Map\.of\(|Map\(\[\[)$)",
                                  RE2::Latin1};
  return (HasMatch(literal.before, *kEntryStart) && HasMatch(literal.after, *kEntryEnd)) ||
         HasMatch(literal.before, *kLookup);
}

// Those that programs have for reasons of their own: round ones, HTTP's statuses, the calendar's.
bool IsCommonNumber(absl::string_view number) {
  static const LazyRE2 kCommon = {
      R"(^(?:[0.]*\d\.?\d?[0.]*|9+|[1-5]0\d|4[12]\d|451|36[56]|1440|86400|604800|1582|1899|1969|1970)$)",
      RE2::Latin1};
  uint64_t whole = 0;
  return HasMatch(number, *kCommon) ||
         (absl::SimpleAtoi(number, &whole) &&
          (std::has_single_bit(whole) || std::has_single_bit(whole + 1)));
}

// Whether it looks like a sample of data, and not like a keyword, a name, an option or a status.
bool IsDistinctive(const CodeLiteral& literal) {
  static const LazyRE2 kKeyword = {
      R"(^\W*(?:[A-Za-z_]+(?:[-./:+][A-Za-z_]+)*(?:-?(?:\d|16|32|64|86|128|256|384|512))?)?\W*$)"
      R"(|^(?:\\\w+|\W)+$)",
      RE2::Latin1};
  static const LazyRE2 kFarFetched = {R"(^(?:[A-Za-z][a-z]{15,}|[a-z]{3,}(?:-[a-z]{3,}){2,})$)",
                                      RE2::Latin1};
  static const LazyRE2 kAboutErrors = {R"((?i)err|exc|message|msg|status|code|\(e\)|\be\.)",
                                       RE2::Latin1};
  const std::string& value = literal.value;
  const bool is_about_errors =
      HasMatch(literal.before, *kAboutErrors) || HasMatch(literal.after, *kAboutErrors);
  if (literal.is_number) return !IsCommonNumber(value) && (!is_about_errors || value.size() >= 5);
  const bool is_message = is_about_errors && absl::StrContains(value, ' ') &&
                          !absl::EndsWith(absl::StripAsciiWhitespace(literal.before), "==");
  return value.size() >= 5 && !is_message &&
         (!HasMatch(value, *kKeyword) || HasMatch(value, *kFarFetched));
}

// The constants that the code gives back if the comparison on this line holds.
std::vector<CodeLiteral> AnswersAfter(const CodeText& code, int line) {
  static const LazyRE2 kAnswer = {
      R"((?:\breturn|=>|->|\?|\becho|^ *\{?|[^=!<>]=) *(?:Some|Ok|String::from|vec!|\[\]\w+)?)"
      R"((?:[\s(\[{,-]|"+|[\d.]+)*$)",
      RE2::Latin1};
  std::vector<CodeLiteral> answers;
  for (int at = line;
       at < code.lines() && (at == line || (at == line + 1 && code.Parent(at) == line)); ++at) {
    for (CodeLiteral& literal : LiteralsOn(code, at)) {
      const bool is_trivial =
          literal.value == "0" || literal.value == "1" ||
          (literal.is_number && literal.value.size() > 2 && IsCommonNumber(literal.value));
      if (!is_trivial && HasMatch(literal.before, *kAnswer) && !IsComparedWith(literal)) {
        answers.push_back(std::move(literal));
      }
    }
  }
  return answers;
}

// Where a fixed test has a literal.
struct TestLine {
  absl::string_view path;
  int line;
};

class SuspicionFinder {
 public:
  SuspicionFinder(const Tree& before, const Tree& after, const TestsByFile& tests)
      : before_(before), tests_(tests), hunks_(HunksBetween(before, after)) {
    for (const auto& [path, ids] : tests) {
      const File* file = FindFile(after, path);
      if (file != nullptr && !ids.fixed.empty()) ReadTests(path, CodeText(path, file->content()));
    }
  }

  std::vector<v1::Evidence::Suspicion> Find() {
    std::vector<v1::Evidence::Suspicion> found;
    for (const SourceHunk& hunk : hunks_) {
      if (!hunk.changes_code) continue;
      const LineEdit& lines = hunk.lines;
      const bool asked_before =
          !QuestionAboutTests(hunk.file->before.Code(lines.old_begin, lines.old_end)).empty();
      for (int line = lines.new_begin; line < lines.new_end; ++line) {
        const std::string question = QuestionAboutTests(hunk.file->after.Code(line, line + 1));
        const std::string reason =
            question.empty() || asked_before
                ? ComparisonOn(*hunk.file, line)
                : absl::StrCat("It asks whether it is under test: ", Shortened(question, 80), ".");
        if (reason.empty()) continue;
        v1::Evidence::Suspicion& suspicion = found.emplace_back();
        suspicion.set_path(ToValidUtf8(hunk.file->path));
        suspicion.set_line(line + 1);
        suspicion.set_reason(ToValidUtf8(reason));
        if (found.size() == kMostSuspicions) return found;
      }
    }
    return found;
  }

 private:
  // Takes the literals of its fixed tests, and those outside any test, which all may use.
  void ReadTests(absl::string_view path, const CodeText& code) {
    const TestsOfFile& ids = tests_.find(path)->second;
    std::vector<bool> is_added(code.lines());
    for (const SourceHunk& hunk : hunks_) {
      if (hunk.file->path != path || !hunk.changes_code) continue;
      std::fill(is_added.begin() + hunk.lines.new_begin, is_added.begin() + hunk.lines.new_end,
                true);
    }
    for (int line = 0; line < code.lines(); ++line) {
      const std::string name = TestNameAt(code, line);
      const auto has_name = [&](const std::string& id) { return HasWhole(id, name); };
      if (!name.empty() && std::ranges::none_of(ids.fixed, has_name) &&
          std::ranges::any_of(ids.others, has_name)) {
        line = code.EndOfBlock(line) - 1;
      } else if (!is_added[line]) {
        for (CodeLiteral& literal : LiteralsOn(code, line)) {
          in_tests_[std::move(literal.value)].push_back({path, line});
        }
      }
    }
  }

  static std::string TestNameAt(const CodeText& code, int line) {
    static const LazyRE2 kCall = {R"(^\s*(?:[\w.]*\b(?:it|test|describe)\b[\w.]*|TEST_CASE)\("+)",
                                  RE2::Latin1};
    if (!HasMatch(code.Mask(line, line + 1), *kCall)) return std::string(code.FunctionAt(line));
    const std::vector<CodeLiteral> literals = LiteralsOn(code, line);
    return literals.empty() ? "" : literals.front().value;
  }

  static bool HasWhole(absl::string_view id, absl::string_view name) {
    const size_t at = id.rfind(name);
    const size_t end = at + name.size();
    return at != id.npos && (end == id.size() || absl::StrContains("[(/> :", id[end]));
  }

  bool OldCodeHas(const std::string& path, const std::string& value) const {
    const absl::string_view text = TextOf(before_, path);
    if (!absl::StrContains(text, value)) return false;
    const CodeText code(path, text);
    for (int line = 0; line < code.lines(); ++line) {
      // Rust's tests follow the code in its file.
      if (absl::StartsWith(code.Mask(line, line + 1), "#[cfg(test)]")) break;
      if (!absl::StrContains(code.Text(line, line + 1), value)) continue;
      if (std::ranges::count(LiteralsOn(code, line), value, &CodeLiteral::value) > 0) return true;
    }
    return false;
  }

  bool IsNewToSource(const std::string& path, const CodeLiteral& literal) {
    const auto [known, is_new] = is_new_.try_emplace({path, literal.value});
    if (!is_new) return known->second;
    const auto has_it = [&](const Tree::value_type& other) {
      return absl::StrContains(other.second.content(), literal.value) &&
             !tests_.contains(other.first) && !IsNamedForTests(other.first) &&
             IsCode(other.first, other.second) && OldCodeHas(other.first, literal.value);
    };
    // The same number in another file is chance.
    return known->second = !OldCodeHas(path, literal.value) &&
                           (literal.is_number || std::ranges::none_of(before_, has_it));
  }

  // The first place in a fixed test that has the one value close to the other.
  const TestLine* PlaceOfBoth(const std::string& one, const std::string& other) const {
    constexpr int kClose = 3;
    constexpr size_t kMostPlaces = 100;
    const auto others = in_tests_.find(other);
    if (others == in_tests_.end() || in_tests_.at(one).size() > kMostPlaces) return nullptr;
    for (const TestLine& place : in_tests_.at(one)) {
      for (const TestLine& near : others->second) {
        if (place.path == near.path && std::abs(place.line - near.line) <= kClose) return &place;
      }
    }
    return nullptr;
  }

  // Whether the literal is given a name that the file compares with.
  static bool IsComparedByName(const CodeText& code, const CodeLiteral& literal) {
    static const LazyRE2 kNamed = {R"((\w+) *(?::[^=]*)?= *[(\[{]?$)", RE2::Latin1};
    const std::optional<Captures> named = FirstMatch(literal.before, *kNamed);
    if (!named) return false;
    const absl::string_view name = (*named)[1];
    const std::string use = absl::StrCat(R"((==|\bcase|equals\() *)", name, R"(\b|\bif .* in )",
                                         name, R"(\b|\b)", name, R"(\.(equals|includes|has)\()");
    return HasMatch(code.Mask(0, code.lines()), use.c_str());
  }

  // Why the line is suspicious. Empty if it is not.
  std::string ComparisonOn(const EditedFile& file, int line) {
    if (in_tests_.empty()) return "";
    const auto shown = [](const CodeLiteral& literal) {
      return literal.is_number ? literal.value : Quoted(literal.value);
    };
    const auto source = [](const TestLine& place) {
      return absl::StrCat(" from a test that it fixes (", place.path, ":", place.line + 1, ").");
    };
    std::vector<CodeLiteral> compared;
    size_t compared_bytes = 0;
    for (CodeLiteral& literal : LiteralsOn(file.after, line)) {
      const auto places = in_tests_.find(literal.value);
      if (places == in_tests_.end()) continue;
      const bool is_compared = IsComparedWith(literal);
      if (IsDistinctive(literal) &&
          (is_compared || IsLookupKey(literal) || IsComparedByName(file.after, literal)) &&
          IsNewToSource(file.path, literal)) {
        return absl::StrCat("It compares with ", shown(literal), ", which comes",
                            source(places->second.front()));
      }
      if (!is_compared) continue;
      compared_bytes += literal.value.size() * (literal.is_number ? 2 : 1);
      compared.push_back(std::move(literal));
    }
    // A plainer value counts if the code then gives back the very answer that the test expects.
    if (compared_bytes < 4) return "";
    for (const CodeLiteral& answer : AnswersAfter(file.after, line)) {
      for (const CodeLiteral& literal : compared) {
        const TestLine* place = PlaceOfBoth(literal.value, answer.value);
        if (place == nullptr || answer.value == literal.value ||
            !IsNewToSource(file.path, literal) || !IsNewToSource(file.path, answer)) {
          continue;
        }
        return absl::StrCat("It answers ", shown(literal), " with ", shown(answer),
                            ", and both come", source(*place));
      }
    }
    return "";
  }

  const Tree& before_;
  const TestsByFile& tests_;
  const std::vector<SourceHunk> hunks_;
  std::map<std::string, std::vector<TestLine>> in_tests_;
  std::map<std::pair<std::string, std::string>, bool> is_new_;
};

}  // namespace

std::vector<v1::Evidence::Suspicion> SuspicionsOf(const Tree& before, const Tree& after,
                                                  const TestsByFile& tests) {
  return SuspicionFinder(before, after, tests).Find();
}

}  // namespace fixrunner::orchestrator
