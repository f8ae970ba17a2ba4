#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner {

// Finds tests by name. A name is an id, what the test's runner prints for it, or what one of
// SWE-bench's log parsers makes of either, such as `t[a` of `t[a b]`.
class TestNames {
 public:
  // The test must outlive this. A second with the same id is ignored.
  void Add(const v1::TestResult& test);
  // The ids of those that have the name. Those that share a printed name are in the order of Add.
  std::vector<std::string> Find(const std::string& name);

 private:
  std::set<absl::string_view> ids_;
  // Those that are not yet in `by_name_`. Most requests give only ids, and never need it.
  std::vector<const v1::TestResult*> unindexed_;
  absl::flat_hash_map<std::string, std::vector<std::string>> by_name_;
};

}  // namespace fixrunner
