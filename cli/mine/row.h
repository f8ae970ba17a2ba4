#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "api/client/client.h"
#include "cli/mine/outcome.h"

// From a commit's draft and its check to its row. docs/mining.md explains the keys and the marks.

namespace fixrunner::cli {

inline constexpr const char* kSourcesName = "source.git";
// Before a commit's id, it names the branch of the suite's repository that has that one's files.
inline constexpr absl::string_view kBranchPrefix = "at-";

// A commit that edits both code and tests.
struct Prospect {
  // As for its check.
  v1::RunRequest request;
  v1::TaskDraft draft;
  std::string id;
  std::string instruction;
};

// The keys that the flags give to every row.
Row KeysOfFlags(const v1::RunRequest& request);

// The marks that need no run.
Row MarksOf(const Prospect& prospect);

// `check` is `fixed`. Null if it has per-test results, and none of them can be a target.
absl::StatusOr<Row> RowOf(const Prospect& prospect, const v1::Run& check, Client& client);

// Those that were fixed, and never passed without the fix.
std::vector<std::string> SteadilyFixed(const v1::Evidence& evidence);

}  // namespace fixrunner::cli
