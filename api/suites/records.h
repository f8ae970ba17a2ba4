#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace fixrunner {

// `place` is the file and the line where the record begins, as in `suite.jsonl:3`.
using RecordReader = std::function<absl::Status(nlohmann::json& record, const std::string& place)>;

bool IsParquet(absl::string_view file, absl::string_view text);

// Reads JSON objects that follow each other, are in an array, or are the values of one object. Any
// error is INVALID_ARGUMENT, and begins with a place.
absl::Status ForEachJsonRecord(const std::string& file, absl::string_view text,
                               const RecordReader& read);

}  // namespace fixrunner
