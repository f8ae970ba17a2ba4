#include "orchestrator/runs/issue/written_tests.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/ecosystems/test_text.h"
#include "orchestrator/runs/hunks/source_hunks.h"

namespace fixrunner::orchestrator {
namespace {

// What an error says is not there.
enum class Lack { kVariable, kFixture, kExport, kMember, kKeyword, kModule };

// Each pattern's first group is the name's owner, where the error gives one, and its second the
// name.
constexpr std::pair<Lack, const char*> kLacks[] = {
    // Python.
    {Lack::kVariable, R"(()(?:NameError: name|local variable) '(\w+)')"},
    {Lack::kFixture, R"(()fixture '(\w+)' not found)"},
    {Lack::kExport, R"(()(?:cannot import name|module '.*['>] has no attribute) '(\w+)')"},
    {Lack::kMember, R"((?:'(\w+)' object|type object '\w+') has no attribute '(\w+)')"},
    {Lack::kKeyword, R"(()unexpected keyword argument '(\w+)')"},
    {Lack::kModule, R"(()No module named '([\w.]+)')"},
    // JavaScript and TypeScript.
    {Lack::kVariable, R"((?m)()(?:^|: |^\s+)([\w$]+) is not defined)"},
    {Lack::kVariable, R"(()(?:Can't find variable: |Cannot find name ')([\w$]+))"},
    {Lack::kMember, R"((?:([\w$]+)\.)?([\w$]+)\)? is not a (?:function|constructor))"},
    {Lack::kMember, R"(()Property '([\w$]+)' does not exist)"},
    {Lack::kExport, R"(()(?:[Ee]xport named|Named export|exported member(?: named)?) '([\w$]+)')"},
    {Lack::kModule,
     R"(()(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) ['"]?([^\s'"]+))"},
    // Go.
    {Lack::kExport, R"(\.go:\d+:\d+: undefined: (?:(\w+)\.)?(\w+))"},
    {Lack::kExport, R"(()(?:has no field or method|: unknown field) (\w+))"},
    // Rust.
    {Lack::kExport, R"(()error\[E\d+\]: (?:cannot find|no|unresolved import|failed to resolve:))"
                    R"([^`\n]*`(?:\w+::)*(\w+)`)"},
    // Java and Kotlin.
    {Lack::kExport, R"(()(?:symbol: +(?:method|class|variable) |Unresolved reference:? '?)(\w+))"},
    // C and C++, whose compilers' quotes depend on the locale.
    {Lack::kExport, R"(()(\w+)\W{1,3} (?:was not declared|is not a member of))"},
    {Lack::kExport, R"(()(?:no member named|undeclared identifier|undefined reference to|)"
                    R"(implicit declaration of function) \W{1,3}(?:\w+::)*(\w+))"}};

// A value that lacks one of these methods, or is of one of these types, is a wrong result.
constexpr absl::string_view kBuiltIn =
    "NoneType bool int float str bytes list tuple dict set function generator coroutine "
    "map filter forEach reduce some every find includes indexOf join slice concat push pop sort "
    "keys values entries get has then catch finally next split trim replace match test startsWith "
    "endsWith toString toFixed toUpperCase toLowerCase toISOString getTime hasOwnProperty on pipe";

// All that a test can name and still run none of the project's code.
constexpr absl::string_view kWordsOfAnyTest =
    "def self pass raise not is None True False pytest fail AssertionError Exception "
    "NotImplementedError RuntimeError assertTrue assertFalse assertEqual assertEquals "
    "test it t async function throw new Error true false null assert ok equal strictEqual "
    "deepEqual deepStrictEqual expect to be toBe toEqual toBeTruthy end plan "
    "func testing T Fatal Fatalf Errorf Fail fn assert_eq panic todo void public Test";

constexpr char kWish[] =
    R"((?i)\b(add(ed|ing)? [^(]|missing|implement|support|provide|expos(e|ing)|export|feature|)"
    R"(would (like|be)|no way|there('s| is) no|(has|have) no|lacks?\b|needs?\b|wants?\b|a new\b|)"
    R"(should (have|be able|offer|raise|throw)|(does|do)(n't| not) (exist|have)|ImportError|)"
    R"((can't|cannot) (be )?import|not a function|no attribute|undefined:))";

constexpr char kReads[] =
    R"(\b(open|read_text|read_bytes|readFile(Sync)?|ReadFile|read_to_string|readString|)"
    R"(readAll(Bytes|Lines)|ifstream|fopen|grep)\b|\binclude_(str|bytes)!)";

std::string WithName(const char* pattern, const std::string& name) {
  return absl::StrReplaceAll(pattern, {{"%", RE2::QuoteMeta(name)}});
}

bool Has(absl::string_view text, const char* pattern, const std::string& name) {
  return absl::StrContains(text, name) && HasMatch(text, WithName(pattern, name).c_str());
}

bool LiesInFunction(const CodeText& code, int line) {
  for (line = code.Parent(line); line >= 0; line = code.Parent(line)) {
    if (!code.FunctionAt(line).empty()) return true;
  }
  return false;
}

// The names that a fix's added lines bring in.
struct NamesOfFix {
  Names global;
  // Outside any function.
  Names defined;
  // Inside one.
  Names used;
};

NamesOfFix NamesAdded(const Tree& before, const Tree& after) {
  static const LazyRE2 kGlobal = {
      R"((?:builtins(?:__)?|\bglobal|globalThis|\bwindow|sys\.modules|globals(?:__|\(\))))"
      R"((?:(?:\.|\[["'])([\w$]+)(?:["']\])? *=[^=]|, *["']([\w$]+)["'] *,))",
      RE2::Latin1};
  static const LazyRE2 kDefinition = {
      R"(\b(?:def|class|function|func|fn) +([\w$]+)|([\w$]+) *[=:][^=:])", RE2::Latin1};
  NamesOfFix names;
  const auto add = [](absl::string_view text, const RE2& pattern, Names& to) {
    for (const Captures& found : EveryMatch(text, pattern)) {
      to.emplace(found[1].empty() ? found[2] : found[1]);
    }
  };
  for (const SourceHunk& hunk : HunksBetween(before, after)) {
    const CodeText& code = hunk.file->after;
    for (int line = hunk.lines.new_begin; hunk.changes_code && line < hunk.lines.new_end; ++line) {
      add(code.Code(line, line + 1), *kGlobal, names.global);
      if (LiesInFunction(code, line)) {
        names.used.merge(NamesIn(code.Mask(line, line + 1)));
      } else {
        add(code.Mask(line, line + 1), *kDefinition, names.defined);
      }
    }
  }
  return names;
}

}  // namespace

struct WrittenTests::Missing {
  Lack lack;
  std::string owner;
  std::string name;
};

WrittenTests::WrittenTests(std::string report, const Tree& source, const Tree& tested,
                           const std::function<bool(absl::string_view path)>& is_test)
    : report_(std::move(report)), is_wish_(HasMatch(report_, kWish)), tested_(tested) {
  for (const auto& [path, file] : source) {
    if (IsCode(path, file) && !is_test(path)) code_.emplace(path, file);
  }
  std::set<std::string> seen;
  for (const SourceHunk& hunk : HunksBetween(source, tested)) {
    if (!hunk.changes_code) continue;
    const CodeText& code = hunk.file->after;
    absl::StrAppend(&added_, code.Code(hunk.lines.new_begin, hunk.lines.new_end), "\n");
    if (seen.insert(hunk.file->path).second) {
      absl::StrAppend(&files_, code.Mask(0, code.lines()), "\n");
    }
  }
}

bool WrittenTests::InSource(const std::string& name, const char* pattern) const {
  const RE2 wanted(WithName(pattern, name), RE2::Latin1);
  return std::ranges::any_of(code_, [&](const auto& entry) {
    if (!HasMatch(entry.second.content(), wanted)) return false;
    const CodeText code(entry.first, entry.second.content());
    return HasMatch(code.Code(0, code.lines()), wanted);
  });
}

bool WrittenTests::Imports(const std::string& name) const {
  return Has(files_,
             R"((?m)\bimport\b([^\n(]*|\s*\([^)]*|[^;(){}]*\{[^}]*)\b%\b|)"
             R"(\b(const|let|var)\b[^;=()]*\b%\b[^;=()]*=\s*(await import|require)\()",
             name);
}

bool WrittenTests::Binds(const std::string& name) const {
  return Has(files_,
             R"(\b(def|class|function|const|let|var|for|as|lambda) +%\b|\b%(, *\w+)* *=[^=]|)"
             R"(\b(def|function)\b *\w*\([^)]*\b%\b|\b%\b[^()\n]*\)? *=>)",
             name);
}

bool WrittenTests::HasWordsOf(const std::string& name) const {
  static const LazyRE2 kWord = {R"([A-Z]?[a-z]+|[A-Z]+)"};
  const auto has = [&](absl::string_view word) {
    return HasMatch(report_, WithName(R"((?i)\b%(s|e?d|es|ing)?\b)", std::string(word)).c_str());
  };
  return has(name) || std::ranges::all_of(EveryMatch(name, *kWord), [&](const Captures& word) {
           return IsAmong(word[0], "get is to") || has(word[0]);
         });
}

// A word of plain prose may be no more than what a typo happens to spell.
bool WrittenTests::AsksFor(const std::string& name) const {
  const bool is_no_word = HasMatch(name, R"(_|[a-z][A-Z])");
  return Has(report_, is_no_word ? R"(\b%\b)" : R"([`.'"]%\b|\b%[(=`])", name) ||
         (is_wish_ && HasWordsOf(name));
}

std::vector<WrittenTests::Missing> WrittenTests::MissingIn(absl::string_view error) const {
  constexpr size_t kMaxNames = 20;
  std::vector<Missing> all;
  for (const auto& [lack, pattern] : kLacks) {
    for (const Captures& found : EveryMatch(error, RE2(pattern, RE2::Latin1))) {
      // A test of an error's wording has it in its own text.
      if (absl::StrContains(added_, found[0]) || all.size() == kMaxNames ||
          std::ranges::count(all, found[2], &Missing::name) > 0) {
        continue;
      }
      all.push_back({lack, std::string(found[1]), std::string(found[2])});
    }
  }
  return all;
}

WrittenTests::Blame WrittenTests::BlameForUnbound(const std::string& name) const {
  if (!Has(files_, R"((^|[^.\w])%\b)", name)) return Blame::kProject;
  if (InSource(name)) return Binds(name) || Imports(name) ? Blame::kProject : Blame::kTest;
  return HasMatch(files_, R"(\bimport \*\s*\n)") && AsksFor(name) ? Blame::kAskedFor : Blame::kTest;
}

WrittenTests::Blame WrittenTests::BlameForModule(const std::string& path) const {
  static const LazyRE2 kLastName = {R"(([\w-]+)(\.[cm]?[jt]sx?)?$)"};
  const std::optional<Captures> last = FirstMatch(path, *kLastName);
  const std::string name(last ? (*last)[1] : "");
  if (!Has(added_, R"(\b%\b)", name)) return Blame::kProject;
  // One with a bare name is a dependency, which no fix may bring.
  const bool lies_in_project = HasMatch(path, R"(^[./]|^\w+\.\w)");
  const bool is_elsewhere = std::ranges::any_of(code_, [&](const auto& entry) {
    return absl::StartsWith(BaseName(entry.first), name + ".");
  });
  return lies_in_project && !is_elsewhere && is_wish_ && AsksFor(name) ? Blame::kAskedFor
                                                                       : Blame::kTest;
}

WrittenTests::Blame WrittenTests::BlameFor(const Missing& missing) const {
  const std::string& name = missing.name;
  if (missing.lack == Lack::kFixture) return Blame::kTest;
  if (missing.lack == Lack::kVariable) return BlameForUnbound(name);
  if (missing.lack == Lack::kModule) return BlameForModule(name);
  if (!Has(added_, R"(\b%\b)", name)) return Blame::kProject;

  const bool is_imported = Imports(name) || (!missing.owner.empty() && Imports(missing.owner));
  if (missing.lack == Lack::kMember && !is_imported &&
      (IsAmong(missing.owner, kBuiltIn) || IsAmong(name, kBuiltIn) || Binds(name) ||
       Has(added_, R"(["']%["']|\b%:)", name))) {
    return Blame::kProject;
  }
  if (missing.lack == Lack::kKeyword || (missing.lack == Lack::kMember && !is_imported)) {
    return AsksFor(name) ? Blame::kAskedFor : InSource(name) ? Blame::kProject : Blame::kTest;
  }
  const bool is_a_package = missing.owner.empty() && absl::ascii_islower(name.front()) &&
                            Has(added_, R"((^|[^.:\w])%(\.[A-Z]|::))", name);
  // What exists is looked for in the wrong place, unless the report wishes for it there.
  return !is_a_package && AsksFor(name) && (is_wish_ || !InSource(name)) ? Blame::kAskedFor
                                                                         : Blame::kTest;
}

bool WrittenTests::LacksWhatIsAskedFor(absl::string_view error) const {
  return std::ranges::any_of(MissingIn(error),
                             [&](const Missing& one) { return BlameFor(one) == Blame::kAskedFor; });
}

std::string WrittenTests::SignInBody(const v1::TestResult& failure) const {
  static const LazyRE2 kFails = {
      R"(^\s*(assert +(False|0|None|\d+ *[=!]= *\d+) *(,|\s*$)|raise\b|throw\b|)"
      R"((\w+\.)?(fail|FAIL)\(|t\.(Fail|FailNow|Fatalf?|Errorf?)\(|(panic|todo|unimplemented)!?\(|)"
      R"((\w+\.)?(assert!?|assertTrue|ok)\((false|False|0) *[,)]))",
      RE2::Latin1};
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
      if (HasMatch(statement, *kFails)) {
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

std::string WrittenTests::SignInFailure(const v1::TestResult& failure) const {
  for (const Missing& missing : MissingIn(failure.message())) {
    if (BlameFor(missing) != Blame::kTest) continue;
    const bool is_own = missing.lack == Lack::kVariable || missing.lack == Lack::kFixture;
    return absl::StrCat("It uses ", Quoted(missing.name),
                        is_own ? ", which it neither defines nor imports."
                               : ", which is not there, and which the report does not ask for.");
  }
  return SignInBody(failure);
}

std::string WrittenTests::SourceFileRead() const {
  static const LazyRE2 kFile = {R"(["'/]([\w.-]+\.\w+)["']|\b(\w+\.__file__|require\.resolve)\b)",
                                RE2::Latin1};
  static const LazyRE2 kAssigned = {R"(([\w$]+) *:?=[^=])", RE2::Latin1};
  static const LazyRE2 kReading = {kReads, RE2::Latin1};
  // A test that makes files may give them any name.
  if (HasMatch(added_, R"((?i)tmp|temp(dir|file|orary|_dir)|mkdtemp|isolated_filesystem)"))
    return "";
  std::set<absl::string_view> own;
  for (const auto& [path, file] : code_) own.insert(BaseName(path));
  std::map<std::string, std::string, std::less<>> file_in_variable;
  for (const absl::string_view line : absl::StrSplit(added_, '\n')) {
    std::string file;
    for (const Captures& found : EveryMatch(line, *kFile)) {
      const bool names_data = !found[1].empty() && !own.contains(found[1]);
      file = names_data ? "" : absl::StrCat(found[1], found[2]);
    }
    if (!HasMatch(line, *kReading)) {
      const std::optional<Captures> assigned = FirstMatch(line, *kAssigned);
      if (assigned && !file.empty() && !HasMatch(line, R"(\b(require|import)\(|spawn|exec|run)")) {
        file_in_variable.emplace((*assigned)[1], file);
      }
      continue;
    }
    if (!file.empty() && !HasMatch(line, R"(require\.resolve\([^)]*\.(json|txt))")) return file;
    for (const auto& [variable, named] : file_in_variable) {
      if (Has(line, R"(\(\s*%\s*[,)]|\b%\.read)", variable)) return named;
    }
  }
  return "";
}

std::string WrittenTests::SignOfReadingSource() const {
  static const LazyRE2 kReflection = {R"(\b(getsource(?:lines)?|__code__|get_instructions)\b)"};
  static const LazyRE2 kAsText = {
      R"((?:([\w$]+)\.)?([\w$]+)\.toString\(\)|\bString\((?:([\w$]+)\.)?([\w$]+)\))", RE2::Latin1};
  std::string read = SourceFileRead();
  for (const Captures& found : EveryMatch(added_, *kReflection)) {
    if (!absl::StrContains(report_, found[1])) read = std::string(found[1]);
  }
  for (const Captures& found : EveryMatch(added_, *kAsText)) {
    const std::string owner = absl::StrCat(found[1], found[3]);
    const std::string name = absl::StrCat(found[2], found[4]);
    if (Imports(owner.empty() ? name : owner) && !absl::StrContains(report_, "toString") &&
        InSource(name, R"(\bfunction\*? +%\b|\b% *[=:] *(async +)?(function\b|[^=\n;]*=>))")) {
      read = std::string(found[0]);
    }
  }
  return read.empty() ? ""
                      : absl::StrCat("The tests read the source's text (", Quoted(read),
                                     "), and not what the code does.");
}

bool WrittenTests::MayReadFiles() const {
  return HasMatch(added_, kReads) || HasMatch(added_, R"(\bcat\b|linecache|[rR]ead\w*\()");
}

std::string WrittenTests::SignInFix(const Tree& fixed) const {
  const NamesOfFix names = NamesAdded(tested_, fixed);
  const bool is_about_globals = HasMatch(report_, R"((?i)global|builtins|polyfill|\bwindow\b)");
  for (const std::string& name : names.global) {
    if (!is_about_globals && Has(added_, R"((^|[^.\w])%\b)", name) &&
        !InSource(name, R"((builtins|global|globalThis|window)\.%\b)")) {
      return absl::StrCat("The tests use ", Quoted(name), ", which the fix merely makes a global.");
    }
  }
  for (const std::string& name : names.defined) {
    const bool is_looked_up =
        Has(added_, R"(\.%\b|attr\([^)]*["']%["']|["']%["'] +in\b)", name) || Imports(name);
    if (is_looked_up && !names.used.contains(name) && !absl::StartsWith(name, "__") &&
        !IsAmong(name, kBuiltIn) && !Binds(name) && !HasWordsOf(name) && !InSource(name)) {
      return absl::StrCat("The tests look for ", Quoted(name),
                          ", which the fix merely defines, and the report does not ask for.");
    }
  }
  return "";
}

}  // namespace fixrunner::orchestrator
