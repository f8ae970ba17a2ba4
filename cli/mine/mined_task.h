#pragma once

#include <string>
#include <vector>

#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::cli {

// A commit that has been verified as a task.
struct MinedTask {
  // As its row gives it to `eval`: the id, the instruction, both patches, the named tests, `as_of`,
  // `revision`, and what the flags said. Its id is a safe name for a file. Its `source` is unset.
  v1::EvalTask task;
  // The run in which its reference fix was judged, less the commands' output. It has the commands,
  // the directory, the variables and the toolchains that were used, detected ones too.
  v1::Run trial;
  // The whole id of the commit whose fix it is.
  std::string commit;
  // Such as `newNames`. docs/mining.md lists them.
  std::vector<std::string> marks;
};

}  // namespace fixrunner::cli
