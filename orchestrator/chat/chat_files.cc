#include "orchestrator/chat/chat_files.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/lenient_json.h"
#include "common/text.h"
#include "orchestrator/chat/plain_text.h"

namespace fixrunner::orchestrator {
namespace {

constexpr size_t kPreviewLines = 8;
constexpr size_t kPreviewBytes = 1024;
constexpr size_t kAllPreviewsBytes = 4096;

// The name is whole, as a program would spell it.
std::string FileLabel(const v1::ProgramFile& file) {
  return absl::StrCat(lenient::Print(file.name()), " (",
                      Counted(std::ssize(file.content()), "byte"), ")");
}

std::string WrittenLine(const v1::ProgramFile& file) { return "wrote " + FileLabel(file); }

std::string FilePreview(absl::string_view content, size_t max_bytes) {
  if (content.empty()) return " is empty.";
  content = absl::StripSuffix(content, "\n");
  const std::string start = Shortened(content, max_bytes);
  if (start.find('\0') != std::string::npos || ToValidUtf8(start) != start) return " is not text.";

  std::vector<absl::string_view> lines = absl::StrSplit(start, '\n');
  lines.resize(std::min(lines.size(), kPreviewLines));
  std::string preview = absl::StrCat(
      " has ", Counted(std::ranges::count(content, '\n') + 1, "line"), ", and begins:");
  for (const absl::string_view line : lines) absl::StrAppend(&preview, "\n| ", line);
  return preview;
}

std::string IntroduceFile(v1::ProgramFile& file, const History& history, size_t preview_bytes) {
  if (history.Mentions(WrittenLine(file))) return FileLabel(file) + ", which you wrote.";
  const absl::string_view encoding =
      NamesText(file.name()) ? MakePlainText(*file.mutable_content()) : "";
  std::string text = FileLabel(file) + FilePreview(file.content(), preview_bytes);
  if (history.Mentions(text)) return FileLabel(file) + ", as before.";
  if (!encoding.empty())
    absl::StrAppend(&text, "\nIt is UTF-8 now, converted from ", encoding, ".");
  return text;
}

}  // namespace

std::string IntroduceFiles(ProgramFiles& files, const History& history) {
  if (files.empty()) return "";
  const size_t preview_bytes = std::min(kPreviewBytes, kAllPreviewsBytes / files.size());
  std::string text = "[Files in each program's working folder]";
  for (v1::ProgramFile& file : files) {
    absl::StrAppend(&text, "\n", IntroduceFile(file, history, preview_bytes));
  }
  return text;
}

std::string KeepWrittenFiles(const ProgramFiles& written, ProgramFiles& files) {
  std::string text;
  for (const v1::ProgramFile& file : written) {
    const auto old = std::find_if(files.begin(), files.end(),
                                  [&](const auto& other) { return other.name() == file.name(); });
    if (old != files.end()) files.erase(old);
    *files.Add() = file;
    absl::StrAppend(&text, text.empty() ? "" : "\n", WrittenLine(file));
    if (const absl::Status fits = CheckProgramFiles(files); !fits.ok()) {
      files.RemoveLast();
      absl::StrAppend(&text, ". The user has it, but no later program will: ", fits.message());
    }
  }
  return text;
}

}  // namespace fixrunner::orchestrator
