#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "api/rules/run_request.h"
#include "web-gateway/http.h"

namespace fixrunner::gateway {

// What is wrong with a JSON body.
struct FormErrors {
  bool valid() const { return form_errors.empty() && field_errors.empty(); }
  // Leaves out those of a field that could not be read.
  void AddBrokenRules(std::vector<FieldProblem> problems);
  Reply ReplyTo(const Request& request) const;

  std::vector<std::string> form_errors;
  // By top-level key.
  std::map<std::string, std::vector<std::string>> field_errors;
};

// The JSON body that starts a run.
struct RunForm : FormErrors {
  // Which top-level key names the source.
  enum class SourceKey { kSource, kUploadId };

  // Unknown keys are dropped, and no value is coerced to another type.
  static RunForm Read(const nlohmann::json& body, SourceKey source_key);

  v1::RunRequest request;
};

}  // namespace fixrunner::gateway
