#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace fixrunner::cli {

// `place` is the file and the line where the record begins, as in `suite.jsonl:3`.
using RecordReader = std::function<absl::Status(nlohmann::json& record, const std::string& place)>;

// Reads JSON objects that follow each other, are in an array, or are the values of one object, or
// else the rows of a Parquet file. Any error is INVALID_ARGUMENT, and begins with a place.
absl::Status ForEachRecord(const std::string& file, const std::string& text,
                           const RecordReader& read);

// Reads a folder of Parquet shards, or SWE-bench's task folders. Where there are several splits it
// takes `test`, with a warning, unless `all_splits` is set.
absl::Status ForEachRecordInFolder(const std::string& folder, bool all_splits,
                                   const RecordReader& read, std::vector<std::string>& warnings);

}  // namespace fixrunner::cli
