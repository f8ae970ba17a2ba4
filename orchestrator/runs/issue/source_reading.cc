// Written tests that read the source's text.

#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/runs/issue/name_search.h"
#include "orchestrator/runs/issue/written_tests.h"

namespace fixrunner::orchestrator {
namespace {

constexpr char kReads[] =
    R"(\b(open|read_text|read_bytes|readFile(Sync)?|ReadFile|read_to_string|readString|)"
    R"(readAll(Bytes|Lines)|ifstream|fopen|grep)\b|\binclude_(str|bytes)!)";

}  // namespace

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
      if (HasName(line, R"(\(\s*%\s*[,)]|\b%\.read)", variable)) return named;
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

}  // namespace fixrunner::orchestrator
