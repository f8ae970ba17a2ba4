#include "orchestrator/ecosystems/go/source.h"

#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

// Empty if the folder has no go.mod.
absl::string_view ModuleIn(const Tree& tree, absl::string_view folder) {
  static const LazyRE2 kModule = {R"re((?m)^\s*module\s+"?([^\s"]+))re", RE2::Latin1};
  return FirstMatch(TextOf(tree, PathIn(folder, "go.mod")), *kModule).value_or(Captures{})[1];
}

// The arguments that make each of these functions fail.
constexpr Assertion kMethodsOfT[] = {
    {"Error Fatal", "$a, $b"}, {"Errorf Fatalf", R"("%d != %d", $a, $b)"}, {"Fail FailNow", ""}};
// After the test itself.
constexpr Assertion kTestify[] = {
    {"Equal EqualValues Exactly Greater GreaterOrEqual", "$a, $b"},
    {"NotEqual NotEqualValues", "$a, $a"},
    {"Less LessOrEqual", "$b, $a"},
    {"True", "$a == $b"},
    {"False", "$a != $b"},
    {"Nil Empty Zero Negative", "$a"},
    {"NotNil NotEmpty NotZero Error", "nil"},
    {"Len", "[]int{$a}, $b"},
    {"Contains", "[]int{$a}, $b"},
    {"NotContains", "[]int{$a}, $a"},
    {"ElementsMatch Subset", "[]int{$a}, []int{$b}"},
    {"InDelta InEpsilon", "$a, $b, 0.01"},
    {"EqualError ErrorContains", R"(nil, "$a")"},
    {"JSONEq YAMLEq", R"("$a", "$b")"},
    {"Regexp", R"("$b", "$a")"},
    {"IsType", R"($a, "$b")"},
    {"Panics", "func() {}"},
    {"NotPanics", "func() { panic($a) }"},
    {"Fail FailNow", R"("$a")"},
};
constexpr Assertion kGotestTools[] = {{"Equal DeepEqual", "$a, $b"}, {"Assert Check", "$a == $b"}};

// The assertion libraries that the file imports, by the names that it gives them.
std::map<absl::string_view, std::span<const Assertion>> LibrariesOf(absl::string_view source,
                                                                    absl::string_view masked) {
  static const LazyRE2 kImport = {
      R"re((?m)^[ \t]*(?:import[ \t]+\(?)?(?:(\w+)[ \t]+)?)re"
      R"re("(github\.com/stretchr/testify|gotest\.tools(?:/v3)?)/(assert|require)")re",
      RE2::Latin1};
  std::map<absl::string_view, std::span<const Assertion>> libraries;
  // Past the first function, such a line is in a string.
  for (const Captures& line : EveryMatch(source.substr(0, masked.find("\nfunc ")), *kImport)) {
    libraries[line[1].empty() ? line[3] : line[1]] =
        absl::EndsWith(line[2], "testify") ? std::span<const Assertion>(kTestify) : kGotestTools;
  }
  return libraries;
}

std::set<std::string> FailingStatements(absl::string_view source, absl::string_view masked) {
  static const LazyRE2 kCall = {R"((\w+)\.(\w+)\()", RE2::Latin1};
  const auto libraries = LibrariesOf(source, masked);
  std::set<std::string> statements;
  for (const Captures& call : EveryMatch(masked, *kCall)) {
    if (const auto library = libraries.find(call[1]); library != libraries.end()) {
      if (const Assertion* known = RowNamed(library->second, call[2])) {
        statements.insert(absl::StrCat(call[0], "t, ", known->failing, ")"));
      }
    } else if (const Assertion* known = RowNamed(kMethodsOfT, call[2])) {
      statements.insert(absl::StrCat("t.", call[2], "(", known->failing, ")"));
    }
  }
  // Whatever its tests assert with, it comes to this.
  if (statements.empty()) statements.insert("t.Error($a, $b)");
  return statements;
}

}  // namespace

std::string MaskGo(absl::string_view source, char literal) {
  static const LazyRE2 kNotCode = {
      R"re(//[^\n]*|(?s:/\*.*?(?:\*/|$))|`[^`]*`?|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?)re",
      RE2::Latin1};
  std::string masked(source);
  for (const Captures& match : EveryMatch(source, *kNotCode)) {
    masked.replace(OffsetOf(match[0], source), match[0].size(), match[0].size(),
                   match[0][0] == '/' ? ' ' : literal);
  }
  return masked;
}

std::string GoImportPath(const Tree& tree, absl::string_view folder) {
  constexpr size_t kMaxPathBytes = 4096;
  folder = folder.substr(0, kMaxPathBytes);
  for (absl::string_view root = folder;; root = FolderOf(root)) {
    if (const absl::string_view module = ModuleIn(tree, root); !module.empty()) {
      return PathIn(module, absl::StripPrefix(folder.substr(root.size()), "/"));
    }
    if (root.empty()) return std::string(folder.empty() ? "." : folder);
  }
}

std::optional<std::string> GoFolderOf(const Tree& tree, absl::string_view import_path) {
  std::optional<std::string> folder;
  size_t longest = 0;
  for (const auto& [path, file] : tree) {
    if (!absl::EndsWith(path, "go.mod")) continue;
    const absl::string_view module = ModuleIn(tree, FolderOf(path));
    absl::string_view rest = import_path;
    if (module.size() > longest && absl::ConsumePrefix(&rest, module) &&
        (rest.empty() || absl::ConsumePrefix(&rest, "/"))) {
      longest = module.size();
      folder = PathIn(FolderOf(path), rest);
    }
  }
  return folder;
}

std::map<std::string, absl::string_view, std::less<>> GoTestFiles(const Tree& tree,
                                                                  absl::string_view folder) {
  static const LazyRE2 kTest = {R"((?m)^func +((?:Test|Example|Fuzz)[^\s(]*) *\()", RE2::Latin1};
  std::map<std::string, absl::string_view, std::less<>> files;
  for (const auto& [path, file] : FilesUnder(tree, folder)) {
    if (!absl::EndsWith(path, "_test.go") || FolderOf(path) != folder) continue;
    const std::string masked = MaskGo(file.content());
    for (const Captures& test : EveryMatch(masked, *kTest)) files.emplace(test[1], path);
  }
  return files;
}

bool TakesGoTest(absl::string_view source) {
  static const LazyRE2 kTesting = {R"(\btesting\.(T|TB|B|F)\b)", RE2::Latin1};
  return FirstMatch(source, *kTesting) && FirstMatch(MaskGo(source), *kTesting);
}

std::optional<std::string> WithGoControls(absl::string_view source,
                                          const NewControlName& new_name) {
  static const LazyRE2 kTest = {R"((?m)^func +(Test\w*) *\(\s*\w*\s*(\*(?:\w+\.)?T)[\s,]*\))",
                                RE2::Latin1};
  const std::string masked = MaskGo(source);
  const std::vector<Captures> tests = EveryMatch(masked, *kTest);
  if (tests.empty()) return std::nullopt;
  std::string result(source);
  for (const std::string& statement : FailingStatements(source, masked)) {
    std::string name = new_name();
    const std::string body = WithOperands(statement, name);
    name[0] = absl::ascii_toupper(name[0]);
    // Named after a real test, so that a -run which chooses that one is likely to choose this too.
    absl::StrAppend(&result, "\nfunc ", tests.back()[1], name, "(t ", tests.back()[2], ") {\n\t",
                    body, "\n}\n");
  }
  return result;
}

}  // namespace fixrunner::orchestrator
