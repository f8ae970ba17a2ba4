#pragma once

#include <string>

// Requests that name one run or one evaluation.
namespace fixrunner {

template <typename Request>
Request AboutRun(const std::string& run_id) {
  Request request;
  request.set_run_id(run_id);
  return request;
}

template <typename Request>
Request AboutEval(const std::string& eval_id) {
  Request request;
  request.set_eval_id(eval_id);
  return request;
}

}  // namespace fixrunner
