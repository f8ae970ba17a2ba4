#include "orchestrator/ecosystems/cmake/source.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/c_like_source.h"
#include "orchestrator/ecosystems/cmake/project.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// Less their `EXPECT_` or `ASSERT_`.
constexpr Assertion kGtestMacros[] = {
    {"EQ GT GE", "$a, $b"},      {"NE", "$a, $a"},
    {"LT LE", "$b, $a"},         {"TRUE", "$a > $b"},
    {"FALSE", "$a < $b"},        {"STREQ", R"("$a", "$b")"},
    {"DOUBLE_EQ", "$a.0, $b.0"}, {"FLOAT_EQ", "$a.0f, $b.0f"},
    {"NEAR", "$a.0, $b.0, 0.5"}, {"THAT", "$a, ::testing::Eq($b)"}};

// What follows `CHECK` or `REQUIRE` in Catch2 and doctest.
constexpr Assertion kCheckMacros[] = {{"", "$a == $b"},      {"_FALSE _UNARY_FALSE", "$a < $b"},
                                      {"_UNARY", "$a > $b"}, {"_EQ _GT _GE", "$a, $b"},
                                      {"_NE", "$a, $a"},     {"_LT _LE", "$b, $a"}};

void NoteFile(std::map<std::string, absl::string_view, std::less<>>& files, std::string name,
              absl::string_view path) {
  const auto [entry, is_new] = files.emplace(std::move(name), path);
  if (!is_new && entry->second != path) entry->second = "";
}

// `Suite.Name`, of an id such as `Prefix/Suite/0.Name/3  # GetParam() = 1` or `Suite.Name<int>`.
std::string GtestNameOf(absl::string_view test) {
  static const LazyRE2 kParts = {R"((\w+)(?:/\d+)?\.(\w+)(?:[/< ].*)?$)", RE2::Latin1};
  const std::optional<Captures> parts = FirstMatch(test, *kParts);
  return parts ? absl::StrCat((*parts)[1], ".", (*parts)[2]) : "";
}

}  // namespace

bool IsCOrCppFile(absl::string_view path) {
  static const LazyRE2 kName = {R"(\.(c|cc|cpp|cxx|h|hh|hpp)$)", RE2::Latin1};
  return HasMatch(path, *kName);
}

bool IsNamedForTests(absl::string_view path) {
  static const LazyRE2 kName = {
      R"((?i)(^|[/_.-])(unit|self)?(test|spec)(s|ing)?[/_.-]|(?-i:[a-z]Tests?[/.]))", RE2::Latin1};
  return HasMatch(path, *kName);
}

std::vector<CppCase> CppCasesOf(absl::string_view source) {
  static const LazyRE2 kHeading = {
      R"re((?m)^[ \t]*((?:TEST(?:_F|_P)?|TYPED_TEST(?:_P)?)\s*\(\s*(\w+)\s*,\s*(\w+)\s*\))re"
      R"re(|(?:DOCTEST_|CATCH_)?(TEST_CASE(?:_METHOD|_FIXTURE)?|SCENARIO)\s*\([^"{;]*"([^"]*)"))re",
      RE2::Latin1};
  if (!absl::StrContains(source, "TEST") && !absl::StrContains(source, "SCENARIO")) return {};
  const std::string code = BlankedCode(source);
  std::vector<CppCase> cases;
  size_t end = 0;
  for (const Captures& heading : EveryMatch(code, *kHeading)) {
    const size_t begin = OffsetOf(heading[1], code);
    if (begin < end) continue;
    end = EndOfBlock(code, begin);
    if (end == code.npos) break;
    const bool is_gtest = heading[4].empty();
    cases.push_back(
        {is_gtest,
         is_gtest ? absl::StrCat(heading[2], ".", heading[3])
                  : absl::StrCat(heading[4] == "SCENARIO" ? "Scenario: " : "",
                                 source.substr(OffsetOf(heading[5], code), heading[5].size())),
         source.substr(begin, end + 1 - begin)});
  }
  return cases;
}

CtestSources::CtestSources(const Tree& tree) {
  const std::string code = CmakeCode(tree);
  discovers_gtest_ = HasMatch(code, R"((?im)^\s*gtest_(discover|add)_tests\s*\()");
  discovers_others_ = HasMatch(code, R"((?im)^\s*(catch|doctest)_discover_tests\s*\()");
  for (const auto& [path, file] : tree) {
    if (!IsCOrCppFile(path)) continue;
    const std::vector<CppCase> cases = CppCasesOf(file.content());
    const absl::string_view name = BaseName(path);
    if (Discovers(cases)) {
      for (const CppCase& one : cases) NoteFile(by_case_, one.name, path);
    } else if (absl::StrContains(name, ".c") &&
               (IsNamedForTests(path) || HasMatch(name, R"((?i)tests?\.)"))) {
      NoteFile(by_stem_, std::string(name.substr(0, name.rfind('.'))), path);
    }
  }
}

bool CtestSources::Discovers(const std::vector<CppCase>& cases) const {
  return !cases.empty() && (cases.front().is_gtest ? discovers_gtest_ : discovers_others_);
}

absl::string_view CtestSources::FileOf(absl::string_view test) const {
  if (const auto found = by_stem_.find(test); found != by_stem_.end()) return found->second;
  if (const auto found = by_case_.find(GtestNameOf(test)); found != by_case_.end()) {
    return found->second;
  }
  // The project may have put a TEST_PREFIX before it.
  for (size_t at = 0; at < test.size(); ++at) {
    if (at > 0 && !absl::StrContains(":./_-", test[at - 1])) continue;
    const auto found = by_case_.find(test.substr(at));
    if (found != by_case_.end()) return found->second;
  }
  return "";
}

std::string WithCppControls(absl::string_view source, bool is_gtest,
                            const NewControlName& new_name) {
  static const LazyRE2 kGtestCall = {R"(\b((?:EXPECT|ASSERT)_(\w+))\s*\()", RE2::Latin1};
  static const LazyRE2 kCheckCall = {R"(\b((?:DOCTEST_|CATCH_)?(?:CHECK|REQUIRE)(\w*))\s*\()",
                                     RE2::Latin1};
  const absl::string_view last = CppCasesOf(source).back().text;
  const std::string code = BlankedCode(source);
  std::set<std::string> calls;
  for (const Captures& call : EveryMatch(code, is_gtest ? *kGtestCall : *kCheckCall)) {
    const Assertion* row =
        is_gtest ? RowNamed(kGtestMacros, call[2]) : RowNamed(kCheckMacros, call[2]);
    if (row != nullptr) calls.insert(absl::StrCat(call[1], "(", row->failing, ")"));
  }
  const absl::string_view prefix = absl::StartsWith(last, "DOCTEST_") ? "DOCTEST_"
                                   : absl::StartsWith(last, "CATCH_") ? "CATCH_"
                                                                      : "";
  if (calls.empty()) calls.insert(is_gtest ? "FAIL()" : absl::StrCat(prefix, R"(FAIL("$a"))"));
  std::string text = absl::StrCat(source, "\n");
  for (const std::string& call : calls) {
    const std::string name = new_name();
    absl::StrAppend(&text, "\n",
                    is_gtest ? absl::StrCat("TEST(", name, ", Holds)")
                             : absl::StrCat(prefix, "TEST_CASE(\"", name, "\")"),
                    " {\n  ", WithOperands(call, name), ";\n}\n");
  }
  return text;
}

std::optional<std::string> RestoreCppCases(absl::string_view original, absl::string_view patched) {
  const std::vector<CppCase> before = CppCasesOf(original);
  if (before.empty()) return std::nullopt;
  std::multimap<absl::string_view, absl::string_view> unmatched;
  for (const CppCase& one : before) unmatched.emplace(one.name, one.text);
  std::vector<Splice> splices;
  for (const CppCase& one : CppCasesOf(patched)) {
    const auto found = unmatched.lower_bound(one.name);
    if (found == unmatched.end() || found->first != one.name) continue;
    const size_t begin = OffsetOf(one.text, patched);
    if (found->second != one.text) {
      splices.push_back({begin, begin + one.text.size(), std::string(found->second)});
    }
    unmatched.erase(found);
  }
  for (const auto& [name, text] : unmatched) {
    splices.push_back({patched.size(), patched.size(), absl::StrCat("\n", text, "\n")});
  }
  if (splices.empty()) return std::nullopt;
  return WithSplices(patched, std::move(splices));
}

}  // namespace fixrunner::orchestrator
