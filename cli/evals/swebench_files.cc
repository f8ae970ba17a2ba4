#include "cli/evals/swebench_files.h"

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

// The listed tests, by whether they passed with the patch. A task without targets has ours.
OrderedJson TestsStatus(const v1::NamedTests& named, const v1::Evidence& evidence,
                        const v1::ListTestsResponse& results) {
  std::set<absl::string_view> known;
  std::map<absl::string_view, v1::TestResult::Status> statuses;
  for (const v1::TestResult& test : results.tests()) {
    known.insert(test.id());
    statuses.emplace(test.id(), test.status());
  }
  const std::set<absl::string_view> missing(evidence.missing().begin(), evidence.missing().end());
  const auto passed = [&](const std::string& id) {
    const auto found = statuses.find(id);
    return found != statuses.end() && found->second != v1::TestResult::STATUS_FAILED &&
           !missing.contains(id);
  };
  const auto sorted = [&](const Strings& ids) {
    OrderedJson lists = {{"success", OrderedJson::array()}, {"failure", OrderedJson::array()}};
    for (const std::string& id : ids) {
      lists[std::ranges::all_of(TestsNamedBy(id, known), passed) ? "success" : "failure"].push_back(
          id);
    }
    return lists;
  };
  Strings targets = named.targets();
  if (targets.empty()) {
    targets = evidence.fixed();
    targets.MergeFrom(evidence.still_failing());
  }
  return {{"FAIL_TO_PASS", sorted(targets)},
          {"PASS_TO_PASS", sorted(named.must_still_pass())},
          {"FAIL_TO_FAIL", sorted({})},
          {"PASS_TO_FAIL", sorted({})}};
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
    const bool was_run = result.verdict() == v1::VERDICT_INFRA_ERROR ||
                         (!result.run_id().empty() && result.verdict() != v1::VERDICT_CANCELLED &&
                          result.verdict() != v1::VERDICT_UNSPECIFIED);
    ids_[was_run ? "submitted" : "incomplete"].insert(task.id());
    if (!was_run) return absl::OkStatus();

    // A check's run holds the reference fix, which is no prediction. A deleted run holds nothing.
    absl::StatusOr<v1::Run> run = v1::Run();
    if (!result.run_id().empty() && result.run_id() != task.check().run_id()) {
      run = ReadRun(client_, result.run_id(), /*brief=*/false);
    }
    if (absl::IsNotFound(run.status())) run = v1::Run();
    RETURN_IF_ERROR(run.status());
    predictions_ += Text(
        {{"instance_id", task.id()}, {"model_name_or_path", model_}, {"model_patch", run->diff()}},
        -1);

    if (result.verdict() == v1::VERDICT_INFRA_ERROR) {
      ids_["infra_failure"].insert(task.id());
      reasons_[task.id()] = result.message();
    } else if (!task.invalid_reason().empty()) {
      reasons_[task.id()] = task.invalid_reason();
    }
    if (reasons_.contains(task.id()) || result.verdict() == v1::VERDICT_PATCH_REJECTED) {
      ids_["error"].insert(task.id());
      return absl::OkStatus();
    }
    if (result.verdict() == v1::VERDICT_NO_PATCH) {
      ids_["empty_patch"].insert(task.id());
      return absl::OkStatus();
    }
    const bool resolved = result.verdict() == v1::VERDICT_FIXED;
    ids_["completed"].insert(task.id());
    ids_[resolved ? "resolved" : "unresolved"].insert(task.id());
    return WriteLogs(task, *run, resolved);
  }

  absl::Status WriteLogs(const v1::TaskResult& task, const v1::Run& run, bool resolved) {
    const fs::path logs = folder_ / "logs/run_evaluation" / (eval_.id() + suffix_) / model_folder_ /
                          FileName(task.id());
    OrderedJson report = {{"patch_is_None", false},
                          {"patch_exists", true},
                          {"patch_successfully_applied", true},
                          {"resolved", resolved},
                          {"infra_failure", false}};
    const auto tested =
        std::find_if(run.attempts().rbegin(), run.attempts().rend(),
                     [](const auto& one) { return one.phase() == v1::PHASE_AFTER_PATCH; });
    if (tested != run.attempts().rend()) {
      ASSIGN_OR_RETURN(const auto results, ReadTests(client_, run.id(), tested->number()));
      report["tests_status"] = TestsStatus(task.tests(), run.evidence(), results);
      RETURN_IF_ERROR(
          Write(logs / "test_output.txt", tested->command().stdout() + tested->command().stderr()));
    }
    RETURN_IF_ERROR(Write(logs / "patch.diff", run.diff()));
    return Write(logs / "report.json", Text({{task.id(), report}}, 4));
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
