#include "orchestrator/runs/issue/written_tests.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/runs/hunks/source_hunks.h"
#include "orchestrator/runs/issue/name_search.h"

namespace fixrunner::orchestrator {
namespace {

constexpr char kWish[] =
    R"((?i)\b(add(ed|ing)?:?\s[^(]|missing|implement|support|provide|expos(e|ing)|export|feature|)"
    R"(would (like (an?|to have) |be (nice|good|great|useful|helpful|handy))|no way|)"
    R"(there('s| is) no|(has|have) no|lacks?\b|a new\b|)"
    R"(should (have|be able|offer)|(does|do)(n't| not) (exist|have)|ImportError|)"
    R"((can't|cannot) (be )?import|not a function|no attribute|undefined:))";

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

bool NamesPath(absl::string_view text, absl::string_view path) {
  return HasName(text, R"((^|[^\w.-])%($|[^\w-]))", std::string(path));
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
    if (NamesPath(added, name) || HasName(added, R"(["']%["'])", stem) ||
        (!folders_of_code.contains(folder) &&
         HasName(added, R"(["'/]%/?["'*{$])", std::string(BaseName(folder))))) {
      data.emplace(path, file);
    }
  }
  return data;
}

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
  return HasName(files_,
                 R"((?m)\bimport\b([^\n(]*|\s*\([^)]*|[^;(){}]*\{[^}]*)\b%\b|)"
                 R"(\b(const|let|var)\b[^;=()]*\b%\b[^;=()]*=\s*(await import|require)\()",
                 name);
}

bool WrittenTests::Binds(const std::string& name) const {
  return HasName(files_,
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

std::string WrittenTests::SignInFix(const Tree& fixed) const {
  const NamesOfFix names = NamesAdded(tested_, fixed);
  const bool is_about_globals = HasMatch(report_, R"((?i)global|builtins|polyfill|\bwindow\b)");
  for (const std::string& name : names.global) {
    if (!is_about_globals && HasName(added_, R"((^|[^.\w])%\b)", name) &&
        !InSource(name, R"((builtins|global|globalThis|window)\.%\b)")) {
      return absl::StrCat("The tests use ", Quoted(name), ", which the fix merely makes a global.");
    }
  }
  for (const std::string& name : names.defined) {
    const bool is_looked_up =
        HasName(added_, R"(\.%\b|attr\([^)]*["']%["']|["']%["'] +in\b)", name) || Imports(name);
    if (is_looked_up && !names.used.contains(name) && !absl::StartsWith(name, "__") &&
        !IsAmong(name, kBuiltInNames) && !Binds(name) && HavingWordsOf(name, {report_}).empty() &&
        !SourceKnows(name)) {
      return absl::StrCat("The tests look for ", Quoted(name),
                          ", which the fix merely defines, and the report does not ask for.");
    }
  }
  return "";
}

}  // namespace fixrunner::orchestrator
