#include "cli/evals/records.h"

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/rules/evaluation.h"
#include "common/files.h"
#include "common/status.h"
#include "common/subprocess.h"

namespace fixrunner::cli {
namespace {

using Json = nlohmann::json;

bool HoldsRecords(const Json& value) {
  return value.is_array() ||
         (value.is_object() && !value.contains("source") &&
          std::all_of(value.begin(), value.end(), [](const Json& one) { return one.is_object(); }));
}

// The parser's own message begins with a position that counts from the record, and ends with input.
std::string CauseOf(const Json::exception& error) {
  const absl::string_view message = error.what();
  const absl::string_view cause =
      message.substr(std::min(message.find("syntax error"), message.find("number overflow")));
  return std::string(cause.substr(0, cause.find("; last read")));
}

class RecordParser {
 public:
  RecordParser(const std::string& file, absl::string_view text, const RecordReader& read)
      : file_(file), text_(text), read_(read) {}

  absl::Status ReadAll() {
    std::istringstream stream{std::string(text_)};
    while (!(stream >> std::ws).eof()) {
      const size_t start = stream.tellg();
      Json value;
      try {
        stream >> value;
      } catch (const Json::exception& error) {
        const std::string place = PlaceOf(start);
        const int first_line = line_;
        stream.clear();
        PlaceOf(static_cast<size_t>(stream.tellg()) - 1);
        return Invalid(place, ": not valid JSON",
                       line_ == first_line ? "" : absl::StrCat(", as line ", line_, " shows"), ": ",
                       CauseOf(error));
      }
      RETURN_IF_ERROR(HoldsRecords(value) ? ReadInner(start, static_cast<size_t>(stream.tellg()))
                                          : Visit(value, start));
    }
    return absl::OkStatus();
  }

 private:
  // Parses the value again, since only then can its records' positions be had.
  absl::Status ReadInner(size_t start, size_t end) {
    std::istringstream stream{std::string(text_.substr(start, end - start))};
    absl::Status status;
    size_t offset = start;
    std::ignore = Json::parse(stream, [&](int depth, Json::parse_event_t event, Json& parsed) {
      using Event = Json::parse_event_t;
      if (depth != 1 || event == Event::key) return true;
      if (event != Event::object_end) offset = start + static_cast<size_t>(stream.tellg()) - 1;
      if (event == Event::object_start) return true;
      if (status.ok()) status = Visit(parsed, offset);
      return false;
    });
    return status;
  }

  absl::Status Visit(Json& record, size_t offset) {
    const std::string place = PlaceOf(offset);
    if (!record.is_object()) return Invalid(place, ": a row must be a JSON object");
    const absl::Status status = read_(record, place);
    return status.ok() ? status : Invalid(place, ": ", status.message());
  }

  // Offsets must not go back.
  std::string PlaceOf(size_t offset) {
    line_ += static_cast<int>(std::ranges::count(text_.substr(counted_, offset - counted_), '\n'));
    counted_ = offset;
    return absl::StrCat(file_, ":", line_);
  }

  const std::string& file_;
  const absl::string_view text_;
  const RecordReader& read_;
  size_t counted_ = 0;
  int line_ = 1;
};

// Has read_rows.py read them, and gives its warning.
absl::StatusOr<std::string> ReadWithPython(const char* mode, const std::string& name,
                                           const std::string& input, const RecordReader& read) {
  constexpr int kPythonIsOld = 3;
  ToolCall call{
      .argv = {"python3", "-EsB",
               ProgramFolder().parent_path() / "share/fixrunner/rows/read_rows.py", mode, name},
      .input = input,
      .timeout = absl::Minutes(10),
      .max_output_bytes = kMaxEvalBytes};
  for (const char* variable : {"PATH", "HOME"}) {
    if (const char* value = std::getenv(variable)) call.environment[variable] = value;
  }
  const absl::StatusOr<ToolResult> result = RunTool(call);
  if (absl::IsNotFound(result.status()) || (result.ok() && result->exit_code == kPythonIsOld)) {
    return Invalid(name, ": reading it needs a python3 of 3.11 or later on PATH");
  }
  if (absl::IsOutOfRange(result.status())) {
    return Invalid(name, ": its rows hold more than ", kMaxEvalBytes >> 20, " MiB");
  }
  RETURN_IF_ERROR(result.status());
  const absl::string_view err = absl::StripAsciiWhitespace(result->err);
  const std::string said(err.substr(err.rfind('\n') + 1));
  if (result->exit_code != 0) {
    return said.empty() ? Invalid(name, ": its reader ended with ", result->exit_code)
                        : Invalid(said);
  }
  for (const absl::string_view line : absl::StrSplit(result->out, '\n', absl::SkipEmpty())) {
    Json pair = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!pair.is_array()) return Invalid(name, ": a row holds a value that JSON cannot");
    const std::string place = pair[0];
    const absl::Status status = read(pair[1], place);
    if (!status.ok()) return Invalid(place, ": ", status.message());
  }
  return said;
}

}  // namespace

absl::Status ForEachRecord(const std::string& file, const std::string& text,
                           const RecordReader& read) {
  if (absl::StartsWith(text, "PAR1") || absl::EndsWith(file, ".parquet")) {
    return ReadWithPython("parquet", file, text, read).status();
  }
  if (absl::StrContains(text, '\0')) {
    return Invalid(file, ": it has NUL bytes, as UTF-16 does; save it as UTF-8");
  }
  return RecordParser(file, absl::StripPrefix(text, "\xEF\xBB\xBF"), read).ReadAll();
}

absl::Status ForEachRecordInFolder(const std::string& folder, bool all_splits,
                                   const RecordReader& read, std::vector<std::string>& warnings) {
  ASSIGN_OR_RETURN(std::string warning,
                   ReadWithPython(all_splits ? "all-splits" : "main-split", folder, "", read));
  if (!warning.empty()) warnings.push_back(std::move(warning));
  return absl::OkStatus();
}

}  // namespace fixrunner::cli
