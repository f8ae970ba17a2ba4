#pragma once

#include "fixrunner/v1/evaluation.pb.h"
#include "web-gateway/run_form.h"

namespace fixrunner::gateway {

// The JSON body that starts an evaluation. It is read as a RunForm is.
struct EvalForm : FormErrors {
  static EvalForm Read(const nlohmann::json& body);

  v1::StartEvalRequest request;
};

}  // namespace fixrunner::gateway
