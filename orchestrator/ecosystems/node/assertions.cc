#include "orchestrator/ecosystems/node/assertions.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/node/manifest.h"

namespace fixrunner::orchestrator {
namespace {

// Names that mean the same in node's assert, chai's assert, uvu, tape, tap and ava.
constexpr Assertion kFunctions[] = {
    {"equal equals strictEqual strictEquals isEqual is looseEqual looseEquals", "$a, $b"},
    {"notEqual notEquals notStrictEqual notStrictEquals isNot not notLooseEqual", "$a, $a"},
    {"deepEqual deepEquals deepStrictEqual deepLooseEqual isDeeply isEquivalent same strictSame "
     "partialDeepStrictEqual like has hasStrict",
     "{ $s: $a }, { $s: $b }"},
    {"notDeepEqual notDeepEquals notDeepStrictEqual notDeepLooseEqual notSame strictNotSame",
     "[$a], [$a]"},
    {"ok assert true truthy isOk isTrue", "[$a].length > $b"},
    {"notOk notok false falsy isNotOk isFalse", "[$a].length < $b"},
    {"ifError error ifErr", "new Error($s)"},
    {"isNull isUndefined isString isArray isObject isFunction notExists", "$a"},
    {"isNumber isEmpty", "$s"},
    {"exist exists isNotNull", "null"},
    {"match regex", "$s, new RegExp($t)"},
    {"doesNotMatch notMatch notRegex", "$s, new RegExp($s)"},
    {"include", "$s, $t"},
    {"lengthOf", "[$a], $b"},
    {"instanceOf instance", "[$a], Date"},
    {"throws throw", "() => $a"},
    {"doesNotThrow notThrows", "() => { throw new Error($s); }"},
    {"rejects throwsAsync", "Promise.resolve($a)"},
};

// Matchers with a subject and arguments that make them fail, and a pair that makes them pass, for
// use after `not`.
struct Matcher {
  absl::string_view names;
  std::pair<absl::string_view, absl::string_view> failing;
  std::pair<absl::string_view, absl::string_view> passing;
};

constexpr absl::string_view kThrower = "() => { throw new Error($s); }";
constexpr Matcher kMatchers[] = {
    {"toBe toBeCloseTo equal equals eq exactly", {"$a", "$b"}, {"$a", "$a"}},
    {"toEqual toStrictEqual toMatchObject eql eqls deepEqual",
     {"{ $s: $a }", "{ $s: $b }"},
     {"{ $s: $a }", "{ $s: $a }"}},
    {"toBeTruthy ok true True", {"[$a].length > $b", ""}, {"[$a].length < $b", ""}},
    {"toBeFalsy false False", {"[$a].length < $b", ""}, {"[$a].length > $b", ""}},
    {"toBeNull null", {"$a", ""}, {"null", ""}},
    {"toBeUndefined undefined", {"$a", ""}, {"undefined", ""}},
    {"toBeDefined exist", {"undefined", ""}, {"$a", ""}},
    {"toBeNaN NaN", {"$a", ""}, {"NaN", ""}},
    {"empty", {"[$a]", ""}, {"[]", ""}},
    {"toBeGreaterThan toBeGreaterThanOrEqual above greaterThan gt least gte",
     {"$a", "$b"},
     {"$b", "$a"}},
    {"toBeLessThan toBeLessThanOrEqual below lessThan lt most lte", {"$b", "$a"}, {"$a", "$b"}},
    {"closeTo approximately", {"$a", "$b, 0.5"}, {"$a", "$a, 0.5"}},
    {"toContain toContainEqual include includes contain contains containEql",
     {"[$a]", "$b"},
     {"[$a]", "$a"}},
    {"members", {"[$a]", "[$b]"}, {"[$a]", "[$a]"}},
    {"toHaveLength length lengthOf", {"[$a]", "$b"}, {"[$a]", "1"}},
    {"toHaveProperty property keys", {"{ $s: $a }", "$t"}, {"{ $s: $a }", "$s"}},
    {"toMatch match", {"$s", "new RegExp($t)"}, {"$s", "new RegExp($s)"}},
    {"toBeInstanceOf instanceOf instanceof", {"[$a]", "Date"}, {"[$a]", "Array"}},
    {"toBeTypeOf a an", {"$a", "\"string\""}, {"$s", "\"string\""}},
    {"toThrow toThrowError throw throws", {"() => $a", ""}, {kThrower, ""}},
    // These refuse a subject that is no mock, with `not` too.
    {"toHaveBeenCalled toBeCalled", {"() => $a", ""}, {"() => $a", ""}},
    {"toHaveBeenCalledTimes toHaveBeenCalledWith toHaveBeenLastCalledWith toBeCalledTimes "
     "toBeCalledWith",
     {"() => $a", "$b"},
     {"() => $a", "$b"}},
};

using Expressions = std::set<std::string>;

void AddCall(absl::string_view callee, absl::string_view function, Expressions& into) {
  const Assertion* known = RowNamed(kFunctions, function);
  if (known == nullptr) return;
  const bool is_async = absl::StartsWith(known->failing, "Promise");
  into.insert(absl::StrCat(is_async ? "await " : "", callee, "(", known->failing, ")"));
}

// The name of the function behind each name that stands for one, or "" for a whole assert module.
std::map<std::string, std::string, std::less<>> AssertNames(const JsSource& source) {
  static const LazyRE2 kAssert = {"(node:)?assert(/strict)?|power-assert|uvu/assert"};
  std::map<std::string, std::string, std::less<>> names;
  if (!source.Declares("assert")) names.emplace("assert", "");
  for (const JsBinding& binding : source.Bindings()) {
    if (RE2::FullMatch(binding.module, *kAssert)) {
      names[binding.name] = binding.member == "strict" ? "" : binding.member;
    } else if (IsAmong(binding.module, "chai vitest") && binding.member == "assert") {
      names[binding.name] = "";
    } else if (binding.module == "should") {
      names[binding.name] = "";
    }
  }
  return names;
}

void AddAssertCalls(const JsSource& source, Expressions& into) {
  static const LazyRE2 kCall = {R"((\.?)([\w$]+)(?:\.strict)?(?:\.(\w+))?\()"};
  const auto names = AssertNames(source);
  for (const Captures& call : EveryMatch(source.code(), *kCall)) {
    const auto bound = names.find(call[2]);
    if (!call[1].empty() || bound == names.end()) continue;
    const absl::string_view callee = absl::StripSuffix(call[0], "(");
    if (!bound->second.empty()) {
      if (call[3].empty()) AddCall(callee, bound->second, into);
    } else if (!call[3].empty()) {
      AddCall(callee, call[3], into);
    } else if (call[2] != "should") {
      AddCall(callee, "ok", into);
    }
  }
}

// As in `require("assert").equal(`.
void AddUnboundAssertCalls(const JsSource& source, Expressions& into) {
  static const LazyRE2 kCall = {R"(\brequire\(\s*['"]( +)['"]\s*\)((?:\.strict)?(?:\.(\w+))?)\()"};
  for (const Captures& call : EveryMatch(source.code(), *kCall)) {
    const absl::string_view module = source.Original(call[1]);
    if (!HasMatch(module, "^(node:)?assert(/strict)?$")) continue;
    AddCall(absl::StrCat("require(\"", module, "\")", call[2]), call[3].empty() ? "ok" : call[3],
            into);
  }
}

// Null unless each word of the chain, such as `.to.not.deep.equal`, is known.
const Matcher* MatcherOf(absl::string_view chain) {
  const std::vector<absl::string_view> words = absl::StrSplit(chain, '.', absl::SkipEmpty());
  const auto is_filler = [](absl::string_view word) {
    return IsAmong(word, "to should be been is have has a an at not deep");
  };
  const bool is_plain = std::ranges::all_of(std::span(words).first(words.size() - 1), is_filler) &&
                        std::ranges::count(words, "not") < 2;
  return is_plain ? RowNamed(kMatchers, words.back()) : nullptr;
}

// The name under which the file has `expect`.
std::string ExpectName(const JsSource& source) {
  for (const JsBinding& binding : source.Bindings()) {
    if (binding.member == "expect") return binding.name;
  }
  return "expect";
}

void AddMatchers(const Project& project, const JsSource& source, Expressions& into) {
  static const LazyRE2 kChain = {
      R"((?:\)\s*(?:\.(?:resolves|rejects)\s*)?((?:\.not)?\.to\w*(?:\.\w+)*)|(\.should(?:\.\w+)+))(\(?))"};
  // Elsewhere `.to.be.true` does nothing until it is called.
  const bool properties_assert =
      (ManifestsMention(project.tree, "\"chai\"") ||
       ManifestsMention(project.tree, "\"vitest\"")) &&
      std::ranges::none_of(std::array{"dirty-chai", "\"should\"", "expect.js"},
                           [&](const char* name) { return ManifestsMention(project.tree, name); });
  const std::string expect = ExpectName(source);
  const bool has_expect = absl::StrContains(source.code(), expect + "(");
  for (const Captures& found : EveryMatch(source.code(), *kChain)) {
    const bool is_should = found[1].empty();
    const absl::string_view chain = is_should ? found[2] : found[1];
    const Matcher* matcher = MatcherOf(chain);
    if (matcher == nullptr || (!is_should && !has_expect)) continue;
    const auto& [subject, arguments] =
        absl::StrContains(chain, ".not.") ? matcher->passing : matcher->failing;
    const bool is_called = !found[3].empty();
    if (!is_called &&
        !(properties_assert && arguments.empty() && !absl::StrContains(subject, "=>") &&
          absl::StrContains(chain.substr(1), '.'))) {
      continue;
    }
    into.insert(absl::StrCat(is_should ? "" : expect, "(", subject, ")", chain,
                             is_called ? absl::StrCat("(", arguments, ")") : ""));
  }
}

}  // namespace

std::vector<std::string> FailingAssertions(const Project& project, const JsSource& source) {
  Expressions expressions;
  AddAssertCalls(source, expressions);
  AddUnboundAssertCalls(source, expressions);
  AddMatchers(project, source, expressions);
  return {expressions.begin(), expressions.end()};
}

std::vector<std::string> FailingMethods(TestArgument argument, const JsSource& source) {
  static const LazyRE2 kParameter = {
      R"(,\s*(?:async\s*)?(?:function\b[\w\s]*\(|\()?\s*([\w$]+)\s*(?:[):]|=>))"};
  static const LazyRE2 kCall = {R"(([\w$]+)((?:\.assert)?\.(\w+))\()"};
  if (argument == TestArgument::kNone) return {};
  std::set<absl::string_view> parameters;
  for (const Captures& found : EveryMatch(source.code(), *kParameter)) parameters.insert(found[1]);

  Expressions expressions;
  for (const Captures& call : EveryMatch(source.code(), *kCall)) {
    const bool is_node_style = absl::StartsWith(call[2], ".assert.");
    if (parameters.contains(call[1]) && is_node_style == (argument == TestArgument::kNodeTest)) {
      AddCall(absl::StrCat("$T", call[2]), call[3], expressions);
    }
  }
  return {expressions.begin(), expressions.end()};
}

}  // namespace fixrunner::orchestrator
