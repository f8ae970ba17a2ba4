// Control tests for JUnit 3, 4 and 5 and for TestNG. They name every class in full, so that they
// need no import.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/c_like_source.h"
#include "orchestrator/ecosystems/java/source.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// Each has the first group of methods below, and those of the second that the file calls.
constexpr absl::string_view kAssertClasses[] = {
    "org.junit.jupiter.api.Assertions", "org.junit.Assert",       "org.testng.Assert",
    "org.testng.AssertJUnit",           "junit.framework.Assert", "junit.framework.TestCase"};

constexpr Assertion kCommonAsserts[] = {{"assertEquals", "$a, $b"},
                                        {"assertTrue", "$a > $b"},
                                        {"assertFalse", "$a < $b"},
                                        {"assertNull", "\"\" + $a"},
                                        {"fail", "\"\" + $a"},
                                        {"assertSame", "\"\" + $a, \"\" + $b"},
                                        {"assertNotNull", "System.getProperty(\"\" + $a)"}};
constexpr Assertion kNewerAsserts[] = {{"assertNotEquals", "$a, $a"},
                                       {"assertArrayEquals", "new int[] {$a}, new int[] {$b}"},
                                       {"assertThrows", "IllegalStateException.class, () -> {}"}};

// By the class that has `assertThat`.
constexpr Assertion kFluentAsserts[] = {
    {"org.hamcrest.MatcherAssert", "($a, org.hamcrest.CoreMatchers.equalTo($b))"},
    {"org.assertj.core.api.Assertions", "($a).isEqualTo($b)"},
    {"com.google.common.truth.Truth", "($a).isEqualTo($b)"}};

bool CallsMethod(absl::string_view code, absl::string_view method) {
  return HasMatch(code, absl::StrCat(R"(\b)", method, R"(\s*\()").c_str());
}

// By its whole name, or through a `*` that imports its package.
bool UsesClass(absl::string_view code, absl::string_view name) {
  const size_t dot = name.rfind('.');
  return HasMatch(code, absl::StrCat(name, R"(\b)").c_str()) ||
         (absl::StrContains(code, absl::StrCat("import ", name.substr(0, dot), ".*")) &&
          HasMatch(code, absl::StrCat(R"(\b)", name.substr(dot + 1), R"(\b)").c_str()));
}

// No value: the file declares its tests in no known way. JUnit 3 goes by a method's name alone.
std::optional<std::string> TestAnnotation(absl::string_view code) {
  if (absl::StrContains(code, "org.junit.jupiter.")) return "@org.junit.jupiter.api.Test ";
  for (const char* name : {"org.junit.Test", "org.testng.annotations.Test"}) {
    if (UsesClass(code, name)) return absl::StrCat("@", name, " ");
  }
  if (HasMatch(code, R"((?s)\bextends\b.*\bpublic\s+void\s+test)")) return "";
  return std::nullopt;
}

void AddCallsOf(absl::string_view owner, absl::string_view code, std::vector<std::string>& calls) {
  const auto add = [&](const Assertion& assertion) {
    calls.push_back(absl::StrCat(owner, ".", assertion.names, "(", assertion.failing, ")"));
  };
  for (const Assertion& assertion : kCommonAsserts) {
    if (CallsMethod(code, assertion.names)) add(assertion);
  }
  const bool has_lambdas = absl::StrContains(code, "->") || absl::StrContains(code, "::");
  for (const Assertion& assertion : kNewerAsserts) {
    const bool is_imported =
        absl::StrContains(code, absl::StrCat(owner, ".", assertion.names)) ||
        (absl::StartsWith(owner, "org.junit.jupiter") && CallsMethod(code, assertion.names));
    if (is_imported && (has_lambdas || !absl::StrContains(assertion.failing, "->"))) add(assertion);
  }
}

std::vector<std::string> FailingStatements(absl::string_view code, bool is_junit3) {
  std::vector<std::string> calls;
  for (const absl::string_view owner : kAssertClasses) {
    const bool is_inherited = is_junit3 && owner == "junit.framework.TestCase";
    if (is_inherited || UsesClass(code, owner)) AddCallsOf(owner, code, calls);
  }
  for (const Assertion& fluent : kFluentAsserts) {
    if (UsesClass(code, fluent.names)) {
      calls.push_back(absl::StrCat(fluent.names, ".assertThat", fluent.failing));
    }
  }
  if (HasMatch(code, R"(\bassert\s)")) calls.emplace_back("assert $a > $b");
  // A helper of the project's own makes its assertions, but forged results still show.
  if (calls.empty()) calls.emplace_back("throw new AssertionError($a)");
  return calls;
}

}  // namespace

std::optional<std::string> WithJavaControls(absl::string_view path, absl::string_view source,
                                            const NewControlName& new_name) {
  absl::string_view name = BaseName(path);
  if (!absl::ConsumeSuffix(&name, ".java")) return std::nullopt;
  const std::string code = BlankedCode(source);
  const std::optional<std::string> annotation = TestAnnotation(code);
  const RE2 heading(absl::StrCat(R"(\bclass\s+)", RE2::QuoteMeta(std::string(name)), R"(\b)"),
                    RE2::Latin1);
  const std::optional<Captures> declared = FirstMatch(code, heading);
  if (!annotation || !declared) return std::nullopt;
  const size_t end = EndOfBlock(code, OffsetOf(declared->front(), code));
  if (end == code.npos) return std::nullopt;

  std::string methods;
  for (const std::string& statement : FailingStatements(code, annotation->empty())) {
    std::string control = new_name();
    // Checkers such as Error Prone refuse an assertion on constants.
    const std::string body = WithOperands(
        absl::StrReplaceAll(
            statement, {{"$a", "Integer.parseInt(\"$a\")"}, {"$b", "Integer.parseInt(\"$b\")"}}),
        control);
    control[0] = absl::ascii_toupper(control[0]);
    absl::StrAppend(&methods, "\n  ", *annotation, "public void test", control, "() {\n    ", body,
                    ";\n  }\n");
  }
  return WithSplices(source, {{end, end, std::move(methods)}});
}

}  // namespace fixrunner::orchestrator
