#include "executor/machine/host_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/files.h"

namespace fixrunner::executor {

namespace fs = std::filesystem;

fs::path KitFolder() {
  static const auto& folder = *new fs::path(ProgramFolder().parent_path() / "share/fixrunner/kit");
  return folder;
}

bool Exists(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

bool IsFolder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool IsProgram(const fs::path& path) { return access(path.c_str(), X_OK) == 0 && !IsFolder(path); }

fs::path RealPath(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

bool IsWithin(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(path, folder).in2 == folder.end();
}

std::vector<fs::path> EntriesOf(const fs::path& folder, absl::string_view prefix) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (absl::StartsWith(entry->path().filename().native(), prefix)) entries.push_back(*entry);
  }
  std::ranges::sort(entries);
  return entries;
}

std::vector<std::string> LinesOf(const fs::path& file) {
  const std::string text = ReadFile(file).value_or("");
  std::vector<std::string> lines;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n', absl::SkipWhitespace())) {
    const char first = absl::StripLeadingAsciiWhitespace(line).front();
    if (first != '#' && first != ';') lines.emplace_back(absl::StripTrailingAsciiWhitespace(line));
  }
  return lines;
}

std::string PlainValue(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (absl::StartsWith(text, "\"") || absl::StartsWith(text, "'")) {
    return std::string(text.substr(1, text.find(text.front(), 1) - 1));
  }
  text = text.substr(0, std::min(text.find(" #"), text.find(" ;")));
  return std::string(absl::StripTrailingAsciiWhitespace(text));
}

KeyValues AssignmentsOf(const fs::path& file) {
  KeyValues values;
  for (const absl::string_view line : LinesOf(file)) {
    const size_t equals = line.find('=');
    if (equals == absl::string_view::npos) continue;
    const std::string key = PlainValue(line.substr(0, equals));
    std::string& value = values[key];
    value = (absl::EndsWith(key, "[]") && !value.empty() ? value + "\n" : "") +
            PlainValue(line.substr(equals + 1));
  }
  return values;
}

}  // namespace fixrunner::executor
