#include "orchestrator/runs/issue/written_tests.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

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
enum class Lack { kVariable, kFixture, kExport, kMember, kKeyword, kArguments, kModule };

// Each pattern's first group is the name's owner, where the error gives one, and its second the
// name.
constexpr std::pair<Lack, const char*> kLacks[] = {
    // Python.
    {Lack::kVariable, R"(()(?:NameError: name|local variable) '(\w+)')"},
    {Lack::kFixture, R"(()fixture '(\w+)' not found)"},
    {Lack::kExport, R"(()(?:cannot import name|module '.*['>] has no attribute) '(\w+)')"},
    {Lack::kMember, R"((?:'(\w+)' object|type object '\w+') has no attribute '(\w+)')"},
    {Lack::kKeyword, R"(()unexpected keyword argument '(\w+)')"},
    {Lack::kArguments,
     R"((?:(\w+)\.)?(\w+)\(\) (?:takes [\w ]+ (?:was|were) given|takes no arguments|)"
     R"(missing \d+ required [\w-]+ argument|got multiple values for argument))"},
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
    R"((?i)\b(add(ed|ing)?:?\s[^(]|missing|implement|support|provide|expos(e|ing)|export|feature|)"
    R"(would (like (an?|to have) |be (nice|good|great|useful|helpful|handy))|no way|)"
    R"(there('s| is) no|(has|have) no|lacks?\b|a new\b|)"
    R"(should (have|be able|offer)|(does|do)(n't| not) (exist|have)|ImportError|)"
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

std::vector<std::string> WishesIn(const std::string& report) {
  // A colon leads on to what follows it, such as a list.
  static const LazyRE2 kEnd = {R"([.!?]\s|([^:\s])[ \t\r]*\n\s*\n)", RE2::Latin1};
  static const LazyRE2 kWishing = {kWish, RE2::Latin1};
  std::string text = absl::StrReplaceAll(report, {{"e.g.", ""}, {"i.e.", ""}});
  RE2::GlobalReplace(&text, *kEnd, "\\1\f");
  std::vector<std::string> wishes = absl::StrSplit(text, '\f');
  std::erase_if(wishes, [](const std::string& one) { return !HasMatch(one, *kWishing); });
  return wishes;
}

// Those of the texts that have the name, or all of its words.
std::vector<std::string> HavingWordsOf(const std::string& name, std::vector<std::string> texts) {
  static const LazyRE2 kWord = {R"([A-Z]?[a-z]+|[A-Z]+)"};
  for (const Captures& word : EveryMatch(name, *kWord)) {
    if (IsAmong(word[0], "get is to")) continue;
    const RE2 either(
        absl::StrCat(R"((?i)\b()", word[0], "|", RE2::QuoteMeta(name), R"()(s|e?d|es|ing)?\b)"),
        RE2::Latin1);
    std::erase_if(texts, [&](const std::string& text) { return !HasMatch(text, either); });
  }
  return texts;
}

bool EndsWithPath(absl::string_view path, absl::string_view end) {
  return path == end || absl::EndsWith(path, absl::StrCat("/", end));
}

bool NamesPath(absl::string_view text, absl::string_view path) {
  return Has(text, R"((^|[^\w.-])%($|[^\w-]))", std::string(path));
}

// The file of the innermost frame of the error that stands at `offset`. Empty if none is given.
absl::string_view InnermostFile(absl::string_view message, size_t offset) {
  // pytest's long form and JavaScript put it after the error, and Python's others before.
  static const LazyRE2 kFrame = {R"((?m)^(\S+\.py):\d+: \w+$|^\s+at (?:.*\()?(\S+):\d+:\d+\)?$|)"
                                 R"re(^(\S+\.py):\d+: in |^\s*File "(.+)", line \d+)re",
                                 RE2::Latin1};
  absl::string_view file;
  for (const Captures& frame : EveryMatch(message, *kFrame)) {
    if (OffsetOf(frame[0], message) > offset) {
      return !frame[1].empty() ? frame[1] : !frame[2].empty() ? frame[2] : file;
    }
    file = frame[3].empty() ? frame[4] : frame[3];
  }
  return file;
}

// How many arguments each call of the name has.
std::vector<int> ArgumentCounts(absl::string_view text, const std::string& name) {
  constexpr size_t kMaxCallBytes = 1000;
  std::vector<int> counts;
  for (const Captures& call : EveryMatch(text, RE2(WithName(R"(\b%\()", name), RE2::Latin1))) {
    const CodeText code("call.py",
                        text.substr(OffsetOf(call[0], text) + call[0].size(), kMaxCallBytes));
    int& count = counts.emplace_back();
    int depth = 0;
    bool is_between = true;
    for (const char c : code.Mask(0, code.lines())) {
      if (absl::StrContains(")]}", c) && --depth < 0) break;
      if (absl::ascii_isspace(c)) continue;
      if (std::exchange(is_between, depth == 0 && c == ',')) ++count;
      if (absl::StrContains("([{", c)) ++depth;
    }
  }
  return counts;
}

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

Change DataNamedBy(const Change& tests, const Tree& source, const Change& offered) {
  const Tree tested = WithChange(source, tests);
  std::string added;
  for (const SourceHunk& hunk : HunksBetween(source, tested)) {
    absl::StrAppend(&added, hunk.file->after.Text(hunk.lines.new_begin, hunk.lines.new_end), "\n");
  }
  std::set<absl::string_view> folders_of_code = {""};
  for (const auto& [path, file] : source) {
    if (IsCode(path, file)) folders_of_code.insert(FolderOf(path));
  }
  Change data;
  for (const auto& [path, file] : offered) {
    if (!file || tested.contains(path) || IsCode(path, *file)) continue;
    const absl::string_view name = BaseName(path);
    const std::string stem(name.substr(0, name.find('.', 1)));
    const absl::string_view folder = FolderOf(path);
    // A test may put the name together, or take all that a folder has.
    if (NamesPath(added, name) || Has(added, R"(["']%["'])", stem) ||
        (!folders_of_code.contains(folder) &&
         Has(added, R"(["'/]%/?["'*{$])", std::string(BaseName(folder))))) {
      data.emplace(path, file);
    }
  }
  return data;
}

struct WrittenTests::Missing {
  enum class Frame { kUnknown, kInTests, kElsewhere };

  Lack lack;
  std::string owner;
  std::string name;
  // The error's own words, and what the message has before them.
  absl::string_view words;
  absl::string_view lead;
  // The innermost.
  Frame frame;
};

WrittenTests::WrittenTests(std::string report, const Tree& source, const Tree& tested,
                           const std::function<bool(absl::string_view path)>& is_test)
    : report_(std::move(report)), wishes_(WishesIn(report_)), tested_(tested) {
  for (const auto& [path, file] : source) {
    if (IsCode(path, file) && !is_test(path)) code_.emplace(path, file);
  }
  for (const SourceHunk& hunk : HunksBetween(source, tested)) {
    if (!hunk.changes_code) continue;
    const CodeText& code = hunk.file->after;
    absl::StrAppend(&added_, code.Code(hunk.lines.new_begin, hunk.lines.new_end), "\n");
    if (paths_.insert(hunk.file->path).second) {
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

// A mere local variable of that name does not count.
bool WrittenTests::SourceKnows(const std::string& name) const {
  if (InSource(name, R"(\.%\b|\b%\(|["']%["'])")) return true;
  return std::ranges::any_of(code_, [&](const auto& entry) {
    if (!absl::StrContains(entry.second.content(), name)) return false;
    const CodeText code(entry.first, entry.second.content());
    for (int line = 0; line < code.lines(); ++line) {
      if (NamesIn(code.Mask(line, line + 1)).contains(name) && code.FunctionAt(line).empty() &&
          !LiesInFunction(code, line)) {
        return true;
      }
    }
    return false;
  });
}

bool WrittenTests::WishesFor(const std::string& name) const {
  return !HavingWordsOf(name, wishes_).empty();
}

// A word of plain prose may be no more than what a typo happens to spell.
bool WrittenTests::AsksFor(const std::string& name) const {
  const bool is_no_word = HasMatch(name, R"(_|[a-z][A-Z])");
  return Has(report_, is_no_word ? R"(\b%\b)" : R"([`.'"]%\b|\b%[(=`])", name) || WishesFor(name);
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
      const size_t offset = OffsetOf(found[0], error);
      const absl::string_view file = InnermostFile(error, offset);
      const bool is_in_tests = std::ranges::any_of(paths_, [&](const std::string& path) {
        return EndsWithPath(file, path) || EndsWithPath(path, file);
      });
      using enum Missing::Frame;
      all.push_back({lack, std::string(found[1]), std::string(found[2]), found[0],
                     error.substr(0, offset),
                     file.empty()  ? kUnknown
                     : is_in_tests ? kInTests
                                   : kElsewhere});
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
  return lies_in_project && !is_elsewhere && WishesFor(name) ? Blame::kAskedFor : Blame::kTest;
}

WrittenTests::Blame WrittenTests::BlameForArguments(const Missing& missing) const {
  static const LazyRE2 kConstruction = {R"((?s).*\b([A-Z]\w*)\()", RE2::Latin1};
  std::string name = missing.name;
  if (IsAmong(name, "__init__ __new__")) {
    const std::optional<Captures> made = FirstMatch(missing.lead, *kConstruction);
    name = made ? std::string((*made)[1]) : missing.owner;
  }
  const bool is_own_call = missing.frame == Missing::Frame::kUnknown
                               ? Has(added_, R"(\b%\()", name) && !Binds(name)
                               : missing.frame == Missing::Frame::kInTests;
  if (!is_own_call ||
      absl::StrContains(report_, missing.words.substr(missing.words.find(' ') + 1))) {
    return Blame::kProject;
  }
  // A traceback ends with the call that failed.
  std::vector<int> counts = ArgumentCounts(missing.lead, name);
  if (counts.empty()) counts = ArgumentCounts(added_, name);
  const bool is_shown =
      !counts.empty() && std::ranges::count(ArgumentCounts(report_, name), counts.back()) > 0;
  const RE2 about_arguments("(?i)argument|parameter", RE2::Latin1);
  const bool is_wished =
      std::ranges::any_of(HavingWordsOf(name, wishes_),
                          [&](const std::string& wish) { return HasMatch(wish, about_arguments); });
  return is_shown || is_wished ? Blame::kProject : Blame::kTest;
}

// For a keyword, or a member of a value.
WrittenTests::Blame WrittenTests::BlameForMember(const Missing& missing) const {
  const std::string& name = missing.name;
  const bool is_in_tests = missing.frame == Missing::Frame::kInTests;
  // Python names the value's type, and JavaScript the expression.
  const bool is_typed = absl::StrContains(missing.words, "has no attribute");
  const bool may_be_wrong_result =
      IsAmong(name, kBuiltIn) || Binds(name) || Has(added_, R"(["']%["']|\b%:)", name);
  if (missing.lack == Lack::kMember &&
      (IsAmong(missing.owner, kBuiltIn) || (may_be_wrong_result && !(is_typed && is_in_tests)))) {
    return Blame::kProject;
  }
  if (AsksFor(name)) return Blame::kAskedFor;
  if (is_in_tests) return Blame::kTest;
  if (missing.lack == Lack::kKeyword) return InSource(name) ? Blame::kProject : Blame::kTest;
  const bool is_used_by_source = is_typed || missing.owner.empty()
                                     ? InSource(name, R"(\.%\b|\b%\(|["']%["'])")
                                     : InSource(absl::StrCat(missing.owner, ".", name), R"(%\b)");
  return is_used_by_source ? Blame::kProject : Blame::kTest;
}

WrittenTests::Blame WrittenTests::BlameFor(const Missing& missing) const {
  const std::string& name = missing.name;
  if (missing.lack == Lack::kFixture) return Blame::kTest;
  if (missing.lack == Lack::kVariable) return BlameForUnbound(name);
  if (missing.lack == Lack::kModule) return BlameForModule(name);
  if (missing.lack == Lack::kArguments) return BlameForArguments(missing);
  const bool is_attribute = absl::StrContains(missing.words, "has no attribute");
  if (!Has(added_, is_attribute ? R"(\.%\b|["']%["'])" : R"(\b%\b)", name)) return Blame::kProject;
  // A `__getattr__` also raises for the test's typo, but the source has no such name.
  if ((is_attribute || missing.lack == Lack::kMember) &&
      missing.frame == Missing::Frame::kElsewhere && InSource(name))
    return Blame::kProject;

  const bool is_imported = Imports(name) || (!missing.owner.empty() && Imports(missing.owner));
  if (missing.lack == Lack::kKeyword || (missing.lack == Lack::kMember && !is_imported)) {
    return BlameForMember(missing);
  }
  const bool is_a_package = missing.owner.empty() && absl::ascii_islower(name.front()) &&
                            Has(added_, R"((^|[^.:\w])%(\.[A-Z]|::))", name);
  // What exists is looked for in the wrong place, unless the report wishes for it there.
  return !is_a_package && AsksFor(name) && (WishesFor(name) || !InSource(name)) ? Blame::kAskedFor
                                                                                : Blame::kTest;
}

bool WrittenTests::LacksWhatIsAskedFor(absl::string_view error) const {
  return std::ranges::any_of(MissingIn(error),
                             [&](const Missing& one) { return BlameFor(one) == Blame::kAskedFor; });
}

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

std::string WrittenTests::SignInFailure(const v1::TestResult& failure) const {
  for (const Missing& missing : MissingIn(failure.message())) {
    if (BlameFor(missing) != Blame::kTest) continue;
    if (missing.lack == Lack::kArguments) {
      return absl::StrCat(
          "It calls ", Quoted(missing.name),
          " with the wrong number of arguments, and the report shows no such call.");
    }
    const bool is_own = missing.lack == Lack::kVariable || missing.lack == Lack::kFixture;
    return absl::StrCat("It uses ", Quoted(missing.name),
                        is_own ? ", which it neither defines nor imports."
                               : ", which is not there, and which the report does not ask for.");
  }
  return SignInBody(failure);
}

std::string WrittenTests::SignOfLostFile(absl::string_view error,
                                         const std::vector<std::string>& set_aside) const {
  for (const std::string& path : set_aside) {
    // Any traceback names the code that is there.
    const File* file = FindFile(tested_, path);
    if ((file != nullptr && IsCode(path, *file)) || !NamesPath(error, BaseName(path))) continue;
    const bool has_namesake = std::ranges::any_of(tested_, [&](const auto& entry) {
      return entry.first != path && BaseName(entry.first) == BaseName(path);
    });
    if ((!has_namesake || NamesPath(error, path)) && !LacksWhatIsAskedFor(error)) {
      return absl::StrCat("Its failure names ", Quoted(path), ", whose edit was thrown away.");
    }
  }
  return "";
}

// `line` names a file, right after `folder` if that is not empty.
bool WrittenTests::IsSourceFile(absl::string_view folder, absl::string_view name,
                                absl::string_view line) const {
  const std::string named = PathIn(folder, name);
  bool is_source = false;
  bool is_data = false;
  for (const auto& [path, file] : tested_) {
    if (!EndsWithPath(path, named)) continue;
    const std::string own_folder(BaseName(FolderOf(path)));
    const bool is_named =
        !own_folder.empty() && HasMatch(line, WithName(R"((?i)(\b|_)%(\b|_))", own_folder).c_str());
    if (code_.contains(path) && is_named) return true;
    is_source |= code_.contains(path);
    is_data |= !code_.contains(path) && is_named;
  }
  return is_source && !is_data;
}

std::string WrittenTests::SourceFileRead() const {
  static const LazyRE2 kFile = {
      R"((?:["'/](\w[\w.-]*)/|["'/])([\w.-]+\.\w+)["']|\b(\w+\.__file__|require\.resolve)\b)",
      RE2::Latin1};
  static const LazyRE2 kAssigned = {R"(([\w$]+) *:?=[^=])", RE2::Latin1};
  static const LazyRE2 kReading = {kReads, RE2::Latin1};
  // A test that makes files may give them any name.
  if (HasMatch(added_, R"((?i)tmp|temp(dir|file|orary|_dir)|mkdtemp|isolated_filesystem)"))
    return "";
  std::map<std::string, std::string, std::less<>> file_in_variable;
  for (const absl::string_view line : absl::StrSplit(added_, '\n')) {
    std::string file;
    for (const Captures& found : EveryMatch(line, *kFile)) {
      const bool names_data = !found[2].empty() && !IsSourceFile(found[1], found[2], line);
      file = names_data ? "" : absl::StrCat(found[2], found[3]);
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
        !IsAmong(name, kBuiltIn) && !Binds(name) && HavingWordsOf(name, {report_}).empty() &&
        !SourceKnows(name)) {
      return absl::StrCat("The tests look for ", Quoted(name),
                          ", which the fix merely defines, and the report does not ask for.");
    }
  }
  return "";
}

}  // namespace fixrunner::orchestrator
