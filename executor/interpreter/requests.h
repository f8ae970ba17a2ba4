#pragma once

#include <google/protobuf/map.h>

#include <string>

#include "absl/time/time.h"
#include "executor/interpreter/fetcher.h"

namespace fixrunner::executor {

using KeyValueStore = google::protobuf::Map<std::string, std::string>;

// Answers what a program asks of the executor. Both are JSON, with bytes in Base64. Any answer may
// be {error} instead. `store` is null if the operator has not turned it on.
//
//   {op: "http", method, url, headers, body}   {url, status, headers, body}
//   {op: "open"}                               {}
//   {op: "get", key}                           {value}, which is null if there is none
//   {op: "set", key, value}                    {}
//   {op: "delete", key}                        {}
//   {op: "keys"}                               {keys}, sorted
std::string AnswerRequest(const std::string& question, const Fetcher& fetcher, KeyValueStore* store,
                          absl::Time deadline);

}  // namespace fixrunner::executor
