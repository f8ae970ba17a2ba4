#include "api/suites/records.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "common/status.h"

namespace fixrunner {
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
  // Parses the value again, since only then can its records' positions be had. It is valid JSON.
  // A parser with a callback would take the square of a list's length.
  absl::Status ReadInner(size_t start, size_t end) {
    const size_t first = text_.find_first_of("[{", start) + 1;
    const bool has_keys = text_[first - 1] == '{';
    std::istringstream stream{std::string(text_.substr(first, end - first))};
    if ((stream >> std::ws).peek() == (has_keys ? '}' : ']')) return absl::OkStatus();
    for (char sign = ','; sign == ','; stream >> sign) {
      Json record;
      if (has_keys) stream >> record >> sign;
      const size_t offset = first + static_cast<size_t>((stream >> std::ws).tellg());
      stream >> record;
      RETURN_IF_ERROR(Visit(record, offset));
    }
    return absl::OkStatus();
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

}  // namespace

bool IsParquet(absl::string_view file, absl::string_view text) {
  return absl::StartsWith(text, "PAR1") || absl::EndsWith(file, ".parquet");
}

absl::Status ForEachJsonRecord(const std::string& file, absl::string_view text,
                               const RecordReader& read) {
  if (absl::StrContains(text, '\0')) {
    return Invalid(file, ": it has NUL bytes, as UTF-16 does; save it as UTF-8");
  }
  return RecordParser(file, absl::StripPrefix(text, "\xEF\xBB\xBF"), read).ReadAll();
}

}  // namespace fixrunner
