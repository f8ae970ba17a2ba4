#include "cli/evals/swebench_files.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "api/client/queries.h"
#include "api/json/enum_names.h"
#include "api/rules/test_ids.h"
#include "common/files.h"
#include "common/status.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;
using Grade = v1::SwebenchGrade;
using OrderedJson = nlohmann::ordered_json;
using Strings = google::protobuf::RepeatedPtrField<std::string>;

std::string Text(const OrderedJson& json, int indent) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true, OrderedJson::error_handler_t::replace) +
         "\n";
}

absl::Status Write(const fs::path& path, absl::string_view content) {
  std::error_code ignored;  // Writing says why.
  fs::create_directories(path.parent_path(), ignored);
  return WriteFile(path, content);
}

// One part of a path, and another for each text.
std::string FileName(const std::string& text) {
  if (text == "." || text == "..") return absl::StrReplaceAll(text, {{".", "%2E"}});
  return absl::StrReplaceAll(text, {{"%", "%25"}, {"/", "%2F"}});
}

std::string ModelName(const v1::EvalPlan& plan) {
  if (!plan.run().model().empty()) return plan.run().model();
  if (plan.run().engine() == v1::ENGINE_REFERENCE) return "gold";
  return plan.name().empty() ? EnumName(plan.run().engine()) : plan.name();
}

// What SWE-bench takes for a sign that a failure may not be the patch's.
struct FaultSign {
  const char* reason;
  // Of the summary.
  const char* bucket;
  const char* pattern;
};

// The first that the log of an unresolved task shows, or null.
const FaultSign* FindFaultSign(const std::string& log) {
  static constexpr FaultSign kSigns[] = {
      {"browser_launch_failed", "infra_failure", "Failed to (launch|connect to the bus)"},
      {"display_unavailable", "infra_failure",
       "cannot open display|Missing X server|unable to open X display"},
      {"out_of_memory", "infra_failure", "(?m)Cannot allocate memory|OutOfMemoryError|^Killed$"},
      {"container_unavailable", "infra_failure",
       "Error response from daemon|Cannot connect to the Docker daemon"},
      {"network_unreachable", "infra_failure",
       "Could not resolve host|Temporary failure in name resolution"},
      {"missing_module", "ambiguous_failure",
       "Cannot find module|MODULE_NOT_FOUND|ModuleNotFoundError"},
      {"no_tests_collected", "ambiguous_failure", "no tests ran|collected 0 items"},
      {"tests_timed_out", "ambiguous_failure", R"(Timeout error: \d+ seconds exceeded)"}};
  for (const FaultSign& sign : kSigns) {
    if (RE2::PartialMatch(log, RE2(sign.pattern))) return &sign;
  }
  return nullptr;
}

OrderedJson TestsStatus(const v1::SwebenchLog& log) {
  const auto lists = [](const v1::SwebenchLog::Tests& tests) {
    return OrderedJson{{"success", tests.success()}, {"failure", tests.failure()}};
  };
  return {{"FAIL_TO_PASS", lists(log.fail_to_pass())},
          {"PASS_TO_PASS", lists(log.pass_to_pass())},
          {"FAIL_TO_FAIL", lists({})},
          {"PASS_TO_FAIL", lists({})}};
}

// The listed tests, by whether they passed with the patch. A task without targets has ours.
void SortTests(const v1::NamedTests& named, const v1::Evidence& evidence,
               const v1::ListTestsResponse& results, v1::SwebenchLog& log) {
  TestNames names;
  std::map<absl::string_view, v1::TestResult::Status> statuses;
  for (const v1::TestResult& test : results.tests()) {
    names.Add(test);
    statuses.emplace(test.id(), test.status());
  }
  const std::set<absl::string_view> missing(evidence.missing().begin(), evidence.missing().end());
  const auto passed = [&](const std::string& id) {
    const auto found = statuses.find(id);
    return found != statuses.end() && found->second != v1::TestResult::STATUS_FAILED &&
           !missing.contains(id);
  };
  const auto sorted = [&](const Strings& ids) {
    v1::SwebenchLog::Tests lists;
    for (const std::string& id : ids) {
      const std::vector<std::string> tests = names.Find(id);
      const bool succeeded = !tests.empty() && std::ranges::all_of(tests, passed);
      *(succeeded ? lists.add_success() : lists.add_failure()) = id;
    }
    return lists;
  };
  Strings targets = named.targets();
  if (targets.empty()) {
    targets = evidence.fixed();
    targets.MergeFrom(evidence.still_failing());
  }
  *log.mutable_fail_to_pass() = sorted(targets);
  *log.mutable_pass_to_pass() = sorted(named.must_still_pass());
}

// For a sample that has no second result: of a task that is no row, or from an earlier release.
Grade::Outcome OutcomeOfVerdict(const v1::TaskResult& task, const v1::SampleResult& result) {
  const v1::Verdict verdict = result.verdict();
  if (verdict == v1::VERDICT_INFRA_ERROR) return Grade::OUTCOME_NOT_RUN;
  if (result.run_id().empty()) return Grade::OUTCOME_NO_PREDICTION;
  if (!task.invalid_reason().empty()) return Grade::OUTCOME_NOT_RUN;
  if (verdict == v1::VERDICT_PATCH_REJECTED) return Grade::OUTCOME_ERROR;
  if (verdict == v1::VERDICT_NO_PATCH) return Grade::OUTCOME_EMPTY_PATCH;
  return verdict == v1::VERDICT_FIXED ? Grade::OUTCOME_RESOLVED : Grade::OUTCOME_UNRESOLVED;
}

// The same.
absl::StatusOr<v1::SwebenchLog> LogOfVerdict(const v1::TaskResult& task, const std::string& run_id,
                                             Client& client) {
  ASSIGN_OR_RETURN(const v1::Run run, ReadRun(client, run_id, /*brief=*/false));
  v1::SwebenchLog log;
  log.set_patch(run.diff());
  const auto tested =
      std::find_if(run.attempts().rbegin(), run.attempts().rend(),
                   [](const auto& one) { return one.phase() == v1::PHASE_AFTER_PATCH; });
  if (tested == run.attempts().rend()) return log;
  ASSIGN_OR_RETURN(const auto results, ReadTests(client, run_id, tested->number()));
  SortTests(task.tests(), run.evidence(), results, log);
  log.set_test_output(tested->command().stdout() + tested->command().stderr());
  return log;
}

// One sample of every task.
class HarnessRun {
 public:
  HarnessRun(const v1::Eval& eval, int sample, Client& client, const fs::path& folder)
      : eval_(eval),
        sample_(sample),
        client_(client),
        folder_(folder),
        suffix_(eval.plan().samples() == 1 ? "" : absl::StrCat("-", sample)),
        model_(ModelName(eval.plan())),
        model_folder_(FileName(absl::StrReplaceAll(model_, {{"/", "__"}}))) {}

  absl::Status WriteAll() {
    for (const v1::TaskResult& task : eval_.tasks()) RETURN_IF_ERROR(Add(task));
    RETURN_IF_ERROR(Write(folder_ / absl::StrCat("predictions", suffix_, ".jsonl"), predictions_));
    return Write(folder_ / absl::StrCat(model_folder_, ".", eval_.id(), suffix_, ".json"),
                 Text(Summary(), 4));
  }

 private:
  absl::Status Add(const v1::TaskResult& task) {
    const v1::SampleResult& result = task.samples(sample_ - 1);
    const Grade::Outcome outcome =
        result.has_swebench() ? result.swebench().outcome() : OutcomeOfVerdict(task, result);
    const bool was_run = outcome != Grade::OUTCOME_NO_PREDICTION &&
                         result.verdict() != v1::VERDICT_CANCELLED &&
                         result.verdict() != v1::VERDICT_UNSPECIFIED;
    ids_[was_run ? "submitted" : "incomplete"].insert(task.id());
    if (!was_run) return absl::OkStatus();

    ASSIGN_OR_RETURN(const v1::SwebenchLog log, ReadLog(task, result));
    predictions_ += Text(
        {{"instance_id", task.id()}, {"model_name_or_path", model_}, {"model_patch", log.patch()}},
        -1);
    if (outcome == Grade::OUTCOME_EMPTY_PATCH) {
      ids_["empty_patch"].insert(task.id());
      return absl::OkStatus();
    }
    if (outcome != Grade::OUTCOME_NOT_RUN) return WriteLogs(task.id(), outcome, result, log);
    const bool is_fault = result.verdict() == v1::VERDICT_INFRA_ERROR;
    if (is_fault) ids_["infra_failure"].insert(task.id());
    ids_["error"].insert(task.id());
    reasons_[task.id()] =
        is_fault || task.invalid_reason().empty() ? result.message() : task.invalid_reason();
    return absl::OkStatus();
  }

  // A check's run holds the reference fix, which is no prediction. A deleted run holds nothing.
  absl::StatusOr<v1::SwebenchLog> ReadLog(const v1::TaskResult& task,
                                          const v1::SampleResult& result) {
    const std::string& id = result.run_id();
    if (id.empty() || id == task.check().run_id()) return v1::SwebenchLog();
    absl::StatusOr<v1::SwebenchLog> log =
        result.has_swebench() ? ReadSwebenchLog(client_, id) : LogOfVerdict(task, id, client_);
    return absl::IsNotFound(log.status()) ? v1::SwebenchLog() : log;
  }

  absl::Status WriteLogs(const std::string& id, Grade::Outcome outcome,
                         const v1::SampleResult& result, const v1::SwebenchLog& log) {
    const fs::path logs =
        folder_ / "logs/run_evaluation" / (eval_.id() + suffix_) / model_folder_ / FileName(id);
    const bool resolved = outcome == Grade::OUTCOME_RESOLVED;
    const FaultSign* sign =
        result.has_swebench() && !resolved ? FindFaultSign(log.test_output()) : nullptr;
    if (sign != nullptr) {
      ids_[sign->bucket].insert(id);
      reasons_[id] = sign->reason;
    }
    RETURN_IF_ERROR(Write(logs / "patch.diff", log.patch()));
    if (!log.test_output().empty()) {
      RETURN_IF_ERROR(Write(logs / "test_output.txt", log.test_output()));
    }
    if (outcome == Grade::OUTCOME_ERROR) {
      ids_["error"].insert(id);
      return absl::OkStatus();
    }

    ids_["completed"].insert(id);
    ids_[resolved ? "resolved" : "unresolved"].insert(id);
    const bool is_valid = outcome != Grade::OUTCOME_INVALID_LOG;
    OrderedJson report = {{"patch_is_None", false},
                          {"patch_exists", true},
                          {"patch_successfully_applied", is_valid},
                          {"resolved", resolved},
                          {"infra_failure", !is_valid && ids_["infra_failure"].contains(id)}};
    if (!is_valid && sign != nullptr) report["infra_failure_reason"] = sign->reason;
    if (log.has_fail_to_pass()) report["tests_status"] = TestsStatus(log);
    return Write(logs / "report.json", Text({{id, report}}, 4));
  }

  OrderedJson Summary() {
    OrderedJson summary = {{"total_instances", eval_.tasks_size()}};
    for (const std::string bucket :
         {"submitted", "completed", "resolved", "unresolved", "infra_failure", "ambiguous_failure",
          "empty_patch", "error"}) {
      summary[bucket + "_instances"] = ids_[bucket].size();
    }
    ids_.try_emplace("incomplete");
    for (const auto& [bucket, ids] : ids_) summary[bucket + "_ids"] = ids;
    summary["failure_reasons"] = reasons_;
    summary["schema_version"] = 2;
    return summary;
  }

  const v1::Eval& eval_;
  const int sample_;
  Client& client_;
  const fs::path& folder_;
  const std::string suffix_;
  const std::string model_;
  const std::string model_folder_;
  std::string predictions_;
  // By the summary's buckets.
  std::map<std::string, std::set<std::string>> ids_;
  std::map<std::string, std::string> reasons_;
};

}  // namespace

absl::Status WriteSwebenchFiles(const v1::Eval& eval, Client& client, const fs::path& folder) {
  for (int sample = 1; sample <= eval.plan().samples(); ++sample) {
    RETURN_IF_ERROR(HarnessRun(eval, sample, client, folder).WriteAll());
  }
  return absl::OkStatus();
}

}  // namespace fixrunner::cli
