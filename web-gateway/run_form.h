#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "fixrunner/v1/run.pb.h"

namespace fixrunner {

// The JSON body that starts a run.
struct RunForm {
  // Which top-level key names the source.
  enum class SourceKey { kSource, kUploadId };

  // Unknown keys are dropped, and no value is coerced to another type.
  static RunForm Read(const nlohmann::json& body, SourceKey source_key);

  bool valid() const { return form_errors.empty() && field_errors.empty(); }

  v1::RunRequest request;
  std::vector<std::string> form_errors;
  // By top-level key.
  std::map<std::string, std::vector<std::string>> field_errors;
};

}  // namespace fixrunner
