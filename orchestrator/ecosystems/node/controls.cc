#include "orchestrator/ecosystems/node/controls.h"

#include <algorithm>
#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "orchestrator/ecosystems/node/manifest.h"

namespace fixrunner::orchestrator {
namespace {

// Values that follow from a control's name, so that both trees get the same ones.
class Operands {
 public:
  explicit Operands(const std::string& name) : seed_(name.begin(), name.end()), random_(seed_) {}

  std::string Word(char first, char last) {
    std::string word(Between(3, 12), ' ');
    for (char& letter : word) letter = static_cast<char>(Between(first, last));
    return absl::StrCat("\"", word, "\"");
  }

  std::string Fill(absl::string_view expression) {
    const int smaller = Between(2, 1 << Between(3, 16));
    return absl::StrReplaceAll(expression, {{"$a", absl::StrCat(smaller)},
                                            {"$b", absl::StrCat(smaller + Between(1, smaller))},
                                            {"$s", Word('a', 'm')},
                                            {"$t", Word('n', 'z')}});
  }

 private:
  int Between(int low, int high) { return std::uniform_int_distribution(low, high)(random_); }

  std::seed_seq seed_;
  std::mt19937 random_;
};

bool Calls(const JsSource& source, absl::string_view function) {
  const RE2 call(
      absl::StrCat(R"((^|[^\w$.]))", RE2::QuoteMeta(std::string(function)), R"((\.\w+)*\s*[(`])"));
  return HasMatch(source.code(), call);
}

// The file's name for one of these functions of the framework.
std::optional<std::string> NameFor(const JsSource& source, const JsTestStyle& style,
                                   std::array<absl::string_view, 2> functions) {
  for (const JsBinding& binding : source.Bindings()) {
    if (binding.module == style.module && std::ranges::count(functions, binding.member) > 0) {
      return binding.name;
    }
  }
  for (const absl::string_view name : functions) {
    if (style.has_globals && Calls(source, name) && !source.Declares(name))
      return std::string(name);
  }
  return std::nullopt;
}

std::vector<std::string> Statements(const Project& project, const JsSource& source,
                                    TestArgument argument) {
  std::vector<std::string> statements = FailingMethods(argument, source);
  for (const std::string& assertion : FailingAssertions(project, source)) {
    if (argument == TestArgument::kAva) {
      // Ava fails a test that makes none of its own assertions, whatever else happens.
      statements.push_back(assertion + "; $T.pass()");
    } else if (argument != TestArgument::kTape) {
      statements.push_back(assertion);
    } else if (!absl::StartsWith(assertion, "await ")) {
      // A throw would end tape's process.
      statements.push_back(absl::StrCat("$T.doesNotThrow(() => { ", assertion, "; })"));
    }
  }
  if (statements.empty()) {
    statements.emplace_back(argument == TestArgument::kTape ? "$T.fail($s)"
                                                            : "throw new Error($s)");
  }
  return statements;
}

// `parameter` is the name for the test's argument.
std::string TestFunction(absl::string_view statement, TestArgument argument,
                         absl::string_view parameter) {
  const bool is_async = absl::StartsWith(statement, "await ");
  const bool must_end =
      !is_async && (argument == TestArgument::kTape || argument == TestArgument::kTap);
  const bool uses_argument =
      must_end || absl::StrContains(statement, "$T") || argument == TestArgument::kAva;
  const std::string function =
      absl::StrCat(is_async ? "async " : "", uses_argument ? "($T)" : "()", " => { ", statement,
                   "; ", must_end ? "$T.end(); " : "", "}");
  return absl::StrReplaceAll(function, {{"$T", parameter}});
}

// For a file that gives the framework's function no name at its top level.
std::optional<std::string> RequiredTestFunction(const JsSource& source, const JsTestStyle& style) {
  static const LazyRE2 kLoad = {R"(\b(require|import)\s*\(\s*['"]( +)['"]|\bfrom\s*['"]( +)['"])"};
  if (style.has_globals) return std::nullopt;
  for (const Captures& load : EveryMatch(source.code(), *kLoad)) {
    if (source.Original(load[2].empty() ? load[3] : load[2]) != style.module) continue;
    const std::string loaded =
        load[1] == "require" ? absl::StrCat("require(\"", style.module, "\")")
                             : absl::StrCat(";(await import(\"", style.module, "\")).default");
    return style.argument == TestArgument::kTap ? loaded + ".test" : loaded;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> TestFunctionOf(const JsSource& source, const JsTestStyle& style) {
  if (std::optional<std::string> name = NameFor(source, style, {"it", "test"})) return name;
  for (const JsBinding& binding : source.Bindings()) {
    if (binding.module != style.module || !binding.member.empty()) continue;
    for (const std::string& name : {binding.name + ".test", binding.name + ".it", binding.name}) {
      if (Calls(source, name) && (name != binding.name || style.argument != TestArgument::kTap)) {
        return name;
      }
    }
  }
  return RequiredTestFunction(source, style);
}

std::string ControlTests(const Project& project, absl::string_view path, const JsSource& source,
                         const JsTestStyle& style, absl::string_view test_function,
                         const NewControlName& new_name) {
  const char* parameter = source.Declares("t") ? "context" : "t";
  // It stands outside the test's function, whose text the code under test can read.
  const char* unchecked = HasMatch(path, R"(\.[cm]?tsx?$)") ? "// @ts-ignore\n" : "";
  // Linters that run as programs are left out. This is for one that a test or a bundler calls.
  const char* start = ManifestsMention(project.tree, "eslint") ? "\n/* eslint-disable */\n" : "\n";
  std::string tests;
  std::string name;
  for (const std::string& statement : Statements(project, source, style.argument)) {
    name = new_name();
    absl::StrAppend(&tests, unchecked, test_function, "(\"", name, "\", ",
                    TestFunction(Operands(name).Fill(statement), style.argument, parameter),
                    ");\n");
  }
  // Mocha runs loose tests before all suites, and so before the code under test has been called.
  const std::optional<std::string> suite = NameFor(source, style, {"describe", "suite"});
  if (!suite || !style.has_globals) return start + tests;
  return absl::StrCat(start, *suite, "(", Operands(name + name).Word('a', 'z'), ", () => {\n",
                      tests, "});\n");
}

}  // namespace fixrunner::orchestrator
