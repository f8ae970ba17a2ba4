// Whose fault it is when a written test fails for a name that is not there.

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/runs/hunks/code_text.h"
#include "orchestrator/runs/issue/name_search.h"
#include "orchestrator/runs/issue/written_tests.h"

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

}  // namespace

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

bool WrittenTests::WishesFor(const std::string& name) const {
  return !HavingWordsOf(name, wishes_).empty();
}

// A word of plain prose may be no more than what a typo happens to spell.
bool WrittenTests::AsksFor(const std::string& name) const {
  const bool is_no_word = HasMatch(name, R"(_|[a-z][A-Z])");
  return HasName(report_, is_no_word ? R"(\b%\b)" : R"([`.'"]%\b|\b%[(=`])", name) ||
         WishesFor(name);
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
  if (!HasName(files_, R"((^|[^.\w])%\b)", name)) return Blame::kProject;
  if (InSource(name)) return Binds(name) || Imports(name) ? Blame::kProject : Blame::kTest;
  return HasMatch(files_, R"(\bimport \*\s*\n)") && AsksFor(name) ? Blame::kAskedFor : Blame::kTest;
}

WrittenTests::Blame WrittenTests::BlameForModule(const std::string& path) const {
  static const LazyRE2 kLastName = {R"(([\w-]+)(\.[cm]?[jt]sx?)?$)"};
  const std::optional<Captures> last = FirstMatch(path, *kLastName);
  const std::string name(last ? (*last)[1] : "");
  if (!HasName(added_, R"(\b%\b)", name)) return Blame::kProject;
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
                               ? HasName(added_, R"(\b%\()", name) && !Binds(name)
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
      IsAmong(name, kBuiltInNames) || Binds(name) || HasName(added_, R"(["']%["']|\b%:)", name);
  if (missing.lack == Lack::kMember && (IsAmong(missing.owner, kBuiltInNames) ||
                                        (may_be_wrong_result && !(is_typed && is_in_tests)))) {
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
  if (!HasName(added_, is_attribute ? R"(\.%\b|["']%["'])" : R"(\b%\b)", name))
    return Blame::kProject;
  // A `__getattr__` also raises for the test's typo, but the source has no such name.
  if ((is_attribute || missing.lack == Lack::kMember) &&
      missing.frame == Missing::Frame::kElsewhere && InSource(name))
    return Blame::kProject;

  const bool is_imported = Imports(name) || (!missing.owner.empty() && Imports(missing.owner));
  if (missing.lack == Lack::kKeyword || (missing.lack == Lack::kMember && !is_imported)) {
    return BlameForMember(missing);
  }
  const bool is_a_package = missing.owner.empty() && absl::ascii_islower(name.front()) &&
                            HasName(added_, R"((^|[^.:\w])%(\.[A-Z]|::))", name);
  // What exists is looked for in the wrong place, unless the report wishes for it there.
  return !is_a_package && AsksFor(name) && (WishesFor(name) || !InSource(name)) ? Blame::kAskedFor
                                                                                : Blame::kTest;
}

bool WrittenTests::LacksWhatIsAskedFor(absl::string_view error) const {
  return std::ranges::any_of(MissingIn(error),
                             [&](const Missing& one) { return BlameFor(one) == Blame::kAskedFor; });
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

}  // namespace fixrunner::orchestrator
