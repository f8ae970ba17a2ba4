// Written tests that fail whatever the code does.

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/ecosystems/test_text.h"
#include "orchestrator/runs/hunks/code_text.h"
#include "orchestrator/runs/issue/written_tests.h"

namespace fixrunner::orchestrator {
namespace {

// All that a test can name and still run none of the project's code.
constexpr absl::string_view kWordsOfAnyTest =
    "def self pass raise not is None True False pytest fail AssertionError Exception "
    "NotImplementedError RuntimeError assertTrue assertFalse assertEqual assertEquals "
    "test it t async function throw new Error true false null assert ok equal strictEqual "
    "deepEqual deepStrictEqual expect to be toBe toEqual toBeTruthy end plan "
    "func testing T Fatal Fatalf Errorf Fail fn assert_eq panic todo void public Test";

// A pattern for a statement's start, where `@` stands for a framework's own object, if any, and `#`
// for a literal as a mask has it.
std::string StatementPattern(absl::string_view pattern) {
  return absl::StrCat(
      R"(^\s*(?:)",
      absl::StrReplaceAll(
          pattern,
          {{"@", R"((?:(?:pytest|self|assert|Assert|Assertions|require|expect|should|done|t)\.)?)"},
           {"#", R"( *(-?\d[\d.]*|[Tt]rue|[Ff]alse|None|null|nil|undefined|"+) *)"}}),
      ")");
}

// `mask` is a statement of a mask, and `text` the same as it is written.
bool ComparesLiteralsInVain(absl::string_view mask, absl::string_view text) {
  static const auto& comparisons = *new std::array<RE2, 3>{
      RE2(StatementPattern(R"(expect\(#\)(?:\.(?:not|to|be|deep))*)"
                           R"(\.(?:toBe|to(?:Strict)?Equal|equal|eql)\(#\))"),
          RE2::Latin1),
      RE2(StatementPattern(
              R"(@(?:assert(?:Not)?(?:Equals?|Same)|assertIs(?:Not)?|assert_(?:eq|ne)!|is|)"
              R"((?i:(?:not)?(?:deep)?(?:strict)?equal)|(?:EXPECT|ASSERT)_(?:EQ|NE)))"
              R"(\((?:t,)?#,#(?:\)|, *"))"),
          RE2::Latin1),
      RE2(StatementPattern(
              R"(@(?:assert!?|assertTrue|ok)[ (]#(?:[=!]==?|is not|is)#(?:[,)]|\s*$))"),
          RE2::Latin1)};
  const auto value = [&](absl::string_view literal) {
    return absl::StrReplaceAll(text.substr(OffsetOf(literal, mask), literal.size()), {{"'", "\""}});
  };
  return std::ranges::any_of(comparisons, [&](const RE2& comparison) {
    const std::optional<Captures> found = FirstMatch(mask, comparison);
    // The mask hides the code inside a string.
    if (!found || HasMatch(text, R"(\$\{|\bf["'])")) return false;
    const bool is_negated = HasMatch((*found)[0], R"([nN]ot|_ne!|_NE|!=)");
    return (value((*found)[1]) == value((*found)[2])) == is_negated;
  });
}

}  // namespace

std::string WrittenTests::SignInBody(const v1::TestResult& failure) const {
  static const auto& fails = *new RE2(
      StatementPattern(
          R"(assert +(False|0|None|not True) *(,|\s*$)|raise\b|throw\b|@(fail|FAIL)\(|)"
          R"(t\.(Fail|FailNow|Fatalf?|Errorf?)\(|(panic|todo|unimplemented)!?\(|)"
          R"(@(assert!?|assertTrue|ok|(EXPECT|ASSERT)_TRUE)\((false|False|0) *[,)]|)"
          R"(@(assertFalse|(EXPECT|ASSERT)_FALSE)\((true|True|1) *[,)]|)"
          R"(expect\(false\)\.(toBeTruthy|to\.be\.true)|expect\(true\)\.(toBeFalsy|to\.be\.false))"),
      RE2::Latin1);
  static const LazyRE2 kBranch = {R"(\b(if|else|for|while|try|switch)\b|\{)", RE2::Latin1};
  const TestText test = FindTestText(tested_, failure);
  // Such a test expects the failure.
  if (test.line == 0 || HasMatch(test.text, R"(should_panic|xfail|\(expected *=)")) return "";
  const CodeText code(failure.file(), TextOf(tested_, failure.file()));
  const int first = test.line - 1;
  const int end = code.EndOfBlock(first);
  const bool may_end_early = HasMatch(code.Mask(first, end), R"(\b(return|defer)\b)");
  for (int line = first; line < end && !may_end_early; ++line) {
    if (line > first && code.Parent(line) != first) continue;
    absl::string_view statements = code.Mask(line, line + 1);
    if (line == first) statements.remove_prefix(statements.find('{') + 1);
    for (const absl::string_view statement : absl::StrSplit(statements, ';')) {
      const absl::string_view text =
          code.Text(line, line + 1)
              .substr(OffsetOf(statement, code.Mask(line, line + 1)), statement.size());
      if (HasMatch(statement, fails) || ComparesLiteralsInVain(statement, text)) {
        return absl::StrCat("It fails whatever the code does, at ",
                            Quoted(absl::StripAsciiWhitespace(code.Text(line, line + 1))), ".");
      }
      if (HasMatch(statement, *kBranch)) break;
    }
  }
  // The mask hides the code inside a string.
  if (HasMatch(test.text, R"(\$\{|\bf["'])")) return "";
  const bool runs_nothing =
      test.is_exact && std::ranges::all_of(NamesIn(code.Mask(first, end)), [&](const auto& name) {
        return name == test.names.back() || IsAmong(name, kWordsOfAnyTest);
      });
  return runs_nothing ? "It runs none of the project's code." : "";
}

}  // namespace fixrunner::orchestrator
