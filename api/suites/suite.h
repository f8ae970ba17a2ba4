#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/suites/records.h"
#include "api/suites/source_name.h"
#include "fixrunner/v1/evaluation.pb.h"

// The one reader of suites: the command line's, and the orchestrator's for other clients.

namespace fixrunner {

struct SuiteTask {
  v1::EvalTask task;
  LocalSource local;
  // As in `suite.jsonl:3`.
  std::string place;
};

struct Suite {
  // Begins a refusal that names one of its tasks with that task's place.
  absl::Status WithPlace(const absl::Status& refusal) const;

  std::vector<SuiteTask> tasks;
  // Indexes of `tasks`.
  std::map<std::string, size_t> by_id;
  // The ids of the tasks that --only passed over.
  std::set<std::string> left_out;
  // The files that hold fixes or hidden tests. No source may take them along.
  std::set<std::filesystem::path> answers;
  std::vector<std::string> warnings;
};

// Where the names in a suite lead. Its errors are INVALID_ARGUMENT.
class SuiteFolder {
 public:
  virtual ~SuiteFolder() = default;
  // Adds the file to the suite's `answers`. `key` names it in a message.
  virtual absl::StatusOr<std::string> ReadPatch(const std::string& key, const std::string& name,
                                                Suite& suite) const = 0;
  // `name` is a folder, a zip or a git URL. Where there is something to upload, `source` is still
  // to be filled in.
  virtual absl::StatusOr<LocalSource> PlanSource(const std::string& name,
                                                 const std::optional<std::string>& ref,
                                                 v1::Source& source) const = 0;
  // Finds or drops the image of a task that has been read, and the repository of a SWE-bench row.
  virtual absl::Status Locate(v1::EvalTask& task) const = 0;
};

// Makes a suite of records. `folder` and `plan` must outlive it.
class SuiteReader {
 public:
  // The plan's commands are for the steps that a task leaves out. `only` has the ids to take, or is
  // empty for all.
  SuiteReader(const SuiteFolder& folder, const v1::EvalPlan& plan,
              const std::vector<std::string>& only = {})
      : folder_(folder), plan_(plan), only_(only.begin(), only.end()) {}

  // A RecordReader, of tasks and SWE-bench rows.
  absl::Status Add(nlohmann::json& record, const std::string& place);

  // These two are for a task of another format. An id that is not wanted is noted as left out.
  bool Wants(const std::string& id);
  absl::Status Admit(SuiteTask added);

  Suite suite;

 private:
  const SuiteFolder& folder_;
  const v1::EvalPlan& plan_;
  const std::set<std::string> only_;
  int64_t bytes_ = 0;
};

}  // namespace fixrunner
