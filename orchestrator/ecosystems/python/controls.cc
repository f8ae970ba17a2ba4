// Control tests for pytest, unittest and the runners of Django and SymPy.

#include <map>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/python/source.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// Statements that must fail, by the names of assertion functions. `$f` is the function, as the file
// spells it, and `$A` and `$B` are numbers that no linter takes for constants.
constexpr Assertion kTestCaseMethods[] = {
    {"assertEqual assertEquals assertIs assertAlmostEqual assertGreater assertGreaterEqual",
     "$f($a, $b)"},
    {"assertNotEqual assertNotAlmostEqual", "$f($a, $a)"},
    {"assertLess assertLessEqual", "$f($b, $a)"},
    {"assertTrue", "$f($A == $B)"},
    {"assertFalse assertIsNone", "$f($A)"},
    {"assertIsNot", "$f(self, self)"},
    {"assertIsNotNone", "$f({}.get($a))"},
    {"assertIn", "$f($a, [$b])"},
    {"assertNotIn", "$f($a, [$a])"},
    {"assertIsInstance", "$f($A, str)"},
    {"assertNotIsInstance", "$f($a, int)"},
    {"assertListEqual assertSequenceEqual assertCountEqual", "$f([$a], [$b])"},
    {"assertTupleEqual", "$f(($a,), ($b,))"},
    {"assertSetEqual", "$f({$a}, {$b})"},
    {"assertDictEqual", "$f({$a: $a}, {$a: $b})"},
    {"assertMultiLineEqual assertRegex", "$f('$a', '$b')"},
    {"assertNotRegex", "$f('$a', '$a')"},
    {"assertRaises", "with $f(KeyError):\n\t$A"},
    {"assertRaisesRegex assertRaisesMessage", "with $f(KeyError, '$b'):\n\t$A"},
    {"assertWarns", "with $f(UserWarning):\n\t$A"},
    {"assertWarnsRegex assertWarnsMessage", "with $f(UserWarning, '$b'):\n\t$A"},
    {"assertLogs", "with $f('$b'):\n\t$A"},
    {"fail", "$f('$a')"},
    // Django's.
    {"assertHTMLEqual assertJSONEqual assertURLEqual", "$f('$a', '$b')"},
    {"assertHTMLNotEqual assertJSONNotEqual", "$f('$a', '$a')"},
    {"assertXMLEqual assertInHTML", "$f('<b>$a</b>', '<b>$b</b>')"},
    {"assertQuerysetEqual assertQuerySetEqual", "$f(['$a'], ['$b'])"},
    {"assertNumQueries", "with $f($a):\n\t$A"},
    {"assertTemplateUsed", "with $f('$b'):\n\t$A"},
    {"assertContains assertRedirects",
     "http = __import__('django.http').http\n$f(http.HttpResponse('$a'), '$b')"},
    {"assertNotContains",
     "http = __import__('django.http').http\n$f(http.HttpResponse('$a'), '$a')"},
};

constexpr Assertion kFunctions[] = {
    {"pytest.raises sympy.testing.pytest.raises sympy.utilities.pytest.raises",
     "with $f(KeyError):\n\t$A"},
    {"pytest.warns sympy.testing.pytest.warns sympy.utilities.pytest.warns",
     "with $f(UserWarning):\n\t$A"},
    {"pytest.deprecated_call", "with $f():\n\t$A"},
    {"pytest.approx", "assert $A == $f($b)"},
    {"pytest.fail", "$f('$a')"},
    {"math.isclose numpy.isclose numpy.allclose numpy.array_equal", "assert $f($a, $b)"},
    {"sympy.core.random.verify_numerically sympy.testing.randtest.verify_numerically "
     "sympy.utilities.randtest.verify_numerically",
     "assert $f($a, $b)"},
    {"numpy.testing.assert_equal numpy.testing.assert_allclose numpy.testing.assert_array_equal "
     "numpy.testing.assert_almost_equal numpy.testing.assert_array_almost_equal "
     "numpy.testing.assert_approx_equal torch.testing.assert_close",
     "$f($a, $b)"},
    {"numpy.testing.assert_array_less", "$f($b, $a)"},
    {"numpy.testing.assert_", "$f($A == $B)"},
    {"numpy.testing.assert_raises", "$f(ValueError, int, '$a')"},
    {"pandas.testing.assert_frame_equal",
     "frame = __import__('pandas').DataFrame\n$f(frame([$a]), frame([$b]))"},
    {"pandas.testing.assert_series_equal",
     "series = __import__('pandas').Series\n$f(series([$a]), series([$b]))"},
};

// `$f` is the method of a new mock, `fake`.
constexpr Assertion kMockMethods[] = {
    {"assert_called assert_called_once", "$f()"},
    {"assert_called_with assert_called_once_with assert_any_call", "fake($a)\n$f($b)"},
    {"assert_has_calls", "fake($a)\n$f([(($b,), {})])"},
    {"assert_not_called", "fake($a)\n$f()"},
};

// The full name of each name that the file imports.
using Imports = std::map<std::string, std::string, std::less<>>;

Imports ImportsOf(absl::string_view masked) {
  static const LazyRE2 kImport = {R"((?m)^[ \t]*(?:from +([\w.]+) +)?import\b(.*))", RE2::Latin1};
  static const LazyRE2 kItem = {R"(([\w.]+)(?:\s+as\s+(\w+))?)", RE2::Latin1};
  Imports imports;
  for (const Captures& line : EveryMatch(masked, *kImport)) {
    for (const Captures& item : EveryMatch(line[2], *kItem)) {
      const std::string full = absl::StrCat(line[1], line[1].empty() ? "" : ".", item[1]);
      if (!item[2].empty() || !line[1].empty()) {
        imports[std::string(item[2].empty() ? item[1] : item[2])] = full;
      }
    }
  }
  return imports;
}

std::string FullName(absl::string_view spelt, const Imports& imports) {
  const absl::string_view first = spelt.substr(0, spelt.find('.'));
  const auto imported = imports.find(first);
  if (imported == imports.end()) return std::string(spelt);
  return absl::StrCat(imported->second, spelt.substr(first.size()));
}

// Where controls go: a class that is a TestCase, or the module.
struct Scope {
  size_t end = 0;
  // Of a class's methods. Empty for the module.
  absl::string_view indent;
  // Of its test that sorts last. Controls extend it, so that they run after the code under test
  // has, and a filter that chooses that test chooses them too.
  absl::string_view last_test;
  std::set<std::string> statements;
  // A decorator of the class may pass its tests arguments, as `patch` does.
  bool is_decorated = false;
};

// How a file is written. Tests and their scripts often lint it, controls and all.
struct PythonStyle {
  PythonStyle(absl::string_view source, absl::string_view masked)
      : quote(std::ranges::count(source, '\'') > std::ranges::count(source, '"') ? "'" : "\""),
        line_end(absl::StrContains(source, "\r\n") ? "\r\n" : "\n"),
        has_types(HasMatch(masked, R"(\bdef +test.*-> *None *:)")),
        has_docstrings(HasMatch(masked, R"(\bdef +test.*: *\n\s*r?"{6})")) {
    static const LazyRE2 kIndent = {R"((?m)^\S.*: *\n(?: *\n)*([ \t]+)\S)", RE2::Latin1};
    if (const auto indented = FirstMatch(masked, *kIndent)) step = std::string((*indented)[1]);
  }

  std::string quote;
  std::string line_end;
  bool has_types;
  bool has_docstrings;
  std::string step = "    ";
};

class ControlWriter {
 public:
  ControlWriter(absl::string_view source, bool is_filtered)
      : source_(source),
        masked_(MaskPython(source)),
        imports_(ImportsOf(masked_)),
        style_(source, masked_),
        is_filtered_(is_filtered) {
    static const LazyRE2 kTopLevel = {R"((?m)^\S.*)", RE2::Latin1};
    const std::vector<Captures> heads = EveryMatch(masked_, *kTopLevel);
    for (size_t i = 0; i < heads.size(); ++i) {
      const size_t begin = OffsetOf(heads[i][0], masked_);
      const size_t end = i + 1 < heads.size() ? OffsetOf(heads[i + 1][0], masked_) : masked_.size();
      Read(absl::string_view(masked_).substr(begin, end - begin));
    }
    // Each function of such a module must take the parameters.
    static const LazyRE2 kParameters = {R"((?m)^pytestmark\b.*parametrize)", RE2::Latin1};
    if (!FirstMatch(masked_, *kParameters)) scopes_.push_back(module_);
  }

  std::vector<Splice> Controls(const NewControlName& new_name) const {
    std::vector<Splice> splices;
    for (const Scope& scope : scopes_) {
      if (scope.last_test.empty()) continue;
      for (const std::string& statement : scope.statements) {
        splices.push_back({scope.end, scope.end, Control(scope, statement, new_name())});
      }
    }
    return splices;
  }

 private:
  // It goes at the end of a line, and has none of its own.
  std::string Control(const Scope& scope, absl::string_view statement,
                      const std::string& name) const {
    constexpr size_t kColumns = 79;
    const std::string start = absl::StrCat(scope.indent, "def ");
    const std::string rest = absl::StrCat("_", name,
                                          scope.indent.empty() ? "()"
                                          : scope.is_decorated ? "(self, *_)"
                                                               : "(self)",
                                          style_.has_types ? " -> None:" : ":");
    std::string test(scope.last_test);
    const size_t room = kColumns - std::min(kColumns - 8, start.size() + rest.size());
    if (test.size() > room && !is_filtered_) test = test.substr(0, room - 2) + "zz";

    std::string body =
        absl::StrCat(style_.has_docstrings ? "\n\"\"\"Check it.\"\"\"" : "", "\n", statement);
    body = absl::StrReplaceAll(body, {{"$A", "int('$a')"}, {"$B", "int('$b')"}});
    body = absl::StrReplaceAll(WithOperands(body, name),
                               {{"\n", absl::StrCat("\n", scope.indent, style_.step)},
                                {"\t", style_.step},
                                {"'", style_.quote}});
    return absl::StrReplaceAll(
        absl::StrCat(scope.indent.empty() ? "\n\n\n" : "\n\n", start, test, rest, body),
        {{"\n", style_.line_end}});
  }

  // Of the block's last line of code, past any comment on it.
  size_t EndOfLastLine(size_t begin, absl::string_view block) const {
    const size_t last = begin + block.find_last_not_of(" \t\n");
    return std::min(source_.find_first_of("\r\n", last), source_.size());
  }

  // One top-level statement, with all that is indented under it.
  void Read(absl::string_view block) {
    static const LazyRE2 kMain = {R"(^if +__name__ *==)", RE2::Latin1};
    static const LazyRE2 kClass = {R"(^class .*\n(?:[ \t]*\n)*([ \t]+)\S)", RE2::Latin1};
    static const LazyRE2 kCaseSign = {R"(^class .*TestCase|\bself\.assert[A-Z])", RE2::Latin1};
    const size_t begin = OffsetOf(block, masked_);
    if (FirstMatch(block, *kMain)) return;
    const bool is_decorated = std::exchange(follows_decorator_, absl::StartsWith(block, "@"));
    module_.end = EndOfLastLine(begin, block);
    const std::optional<Captures> head = FirstMatch(block, *kClass);
    if (head && FirstMatch(block, *kCaseSign)) {
      Scope scope{.end = module_.end, .indent = (*head)[1], .is_decorated = is_decorated};
      AddUses(block, scope);
      // A base class's helpers assert for the tests of others.
      if (scope.last_test.empty()) {
        inherited_.merge(scope.statements);
      } else {
        scope.statements.insert(inherited_.begin(), inherited_.end());
        scopes_.push_back(std::move(scope));
      }
    } else {
      AddUses(block, module_);
    }
  }

  void AddUses(absl::string_view block, Scope& scope) const {
    static const LazyRE2 kTest = {R"(\bdef +(test\w*) *\()", RE2::Latin1};
    static const LazyRE2 kAssert = {R"(\bassert\b)", RE2::Latin1};
    static const LazyRE2 kCall = {R"(([\w.]+) *\()", RE2::Latin1};
    for (const Captures& test : EveryMatch(block, *kTest)) {
      scope.last_test = std::max(scope.last_test, test[1]);
    }
    if (FirstMatch(block, *kAssert)) scope.statements.insert("assert $A == $B");
    for (const Captures& call : EveryMatch(block, *kCall)) {
      std::string statement = StatementFor(call[1], !scope.indent.empty());
      if (!statement.empty()) scope.statements.insert(std::move(statement));
    }
  }

  // Empty if the function is no known assertion.
  std::string StatementFor(absl::string_view spelt, bool in_test_case) const {
    const absl::string_view last = spelt.substr(spelt.rfind('.') + 1);
    const auto fill = [](const auto& table, absl::string_view name, absl::string_view function) {
      const Assertion* row = RowNamed(table, name);
      return row == nullptr ? "" : absl::StrReplaceAll(row->failing, {{"$f", function}});
    };
    if (in_test_case && spelt == absl::StrCat("self.", last)) {
      return fill(kTestCaseMethods, last, spelt);
    }
    if (last != spelt && RowNamed(kMockMethods, last) != nullptr) {
      return absl::StrCat("fake = __import__('unittest.mock').mock.Mock()\n",
                          fill(kMockMethods, last, absl::StrCat("fake.", last)));
    }
    return fill(kFunctions, FullName(spelt, imports_), spelt);
  }

  const absl::string_view source_;
  const std::string masked_;
  const Imports imports_;
  const PythonStyle style_;
  const bool is_filtered_;
  bool follows_decorator_ = false;
  std::vector<Scope> scopes_;
  Scope module_;
  std::set<std::string> inherited_;
};

}  // namespace

std::optional<std::string> WithPythonControls(absl::string_view source, bool is_filtered,
                                              const NewControlName& new_name) {
  std::vector<Splice> controls = ControlWriter(source, is_filtered).Controls(new_name);
  if (controls.empty()) return std::nullopt;
  return WithSplices(source, std::move(controls));
}

}  // namespace fixrunner::orchestrator
