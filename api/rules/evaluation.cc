#include "api/rules/evaluation.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace fixrunner {
namespace {

constexpr size_t kMaxNameBytes = 200;
constexpr int kMaxSamples = 1000;
constexpr int kMaxJobs = 256;

bool IsLabel(const std::string& text) {
  return text.size() <= kMaxNameBytes && std::ranges::none_of(text, absl::ascii_iscntrl);
}

void Require(bool holds, const std::string& field, absl::string_view rule,
             std::vector<FieldProblem>& problems) {
  if (!holds) problems.push_back({field, absl::StrCat(field, " ", rule)});
}

}  // namespace

std::vector<FieldProblem> FindProblems(const v1::EvalPlan& plan) {
  v1::EvalTask any_task;
  any_task.mutable_source()->set_upload_id("any");
  std::vector<FieldProblem> problems = FindProblems(RequestOf(plan, any_task));
  Require(plan.run().max_attempts() != 1, "maxAttempts", "must be 2 or more, or no patch is tested",
          problems);
  Require(!plan.run().has_check(), "check", "cannot be part of an evaluation", problems);
  Require(IsLabel(plan.name()), "name",
          absl::StrCat("must be one line of at most ", kMaxNameBytes, " bytes"), problems);
  Require(!plan.has_samples() || (plan.samples() >= 1 && plan.samples() <= kMaxSamples), "samples",
          absl::StrCat("must be from 1 to ", kMaxSamples), problems);
  Require(!plan.has_jobs() || (plan.jobs() >= 1 && plan.jobs() <= kMaxJobs), "jobs",
          absl::StrCat("must be from 1 to ", kMaxJobs), problems);
  return problems;
}

std::vector<FieldProblem> FindProblems(const v1::EvalTask& task) {
  std::vector<FieldProblem> problems;
  if (task.harbor().fault().empty()) problems = FindProblems(RequestOf({}, task));
  Require(!task.id().empty() && IsLabel(task.id()), "id",
          absl::StrCat("must be one line of 1 to ", kMaxNameBytes, " bytes"), problems);
  Require(std::ranges::none_of(task.tests().must_still_pass(), &std::string::empty),
          "mustStillPass", "cannot have an empty id", problems);
  Require(task.ByteSizeLong() <= kMaxTaskBytes, "task",
          absl::StrCat("holds more than ", kMaxTaskBytes >> 20, " MiB"), problems);
  return problems;
}

v1::NamedTests NamedTestsOf(const v1::EvalTask& task) {
  if (task.has_tests()) return task.tests();
  v1::NamedTests tests;
  for (const std::string& id : task.swebench().fail_to_pass()) {
    if (!id.empty()) tests.add_targets(id);
  }
  for (const std::string& id : task.swebench().pass_to_pass()) {
    if (!id.empty()) tests.add_must_still_pass(id);
  }
  return tests;
}

v1::RunRequest RequestOf(const v1::EvalPlan& plan, const v1::EvalTask& task) {
  v1::RunRequest request = plan.run();
  if (request.engine() == v1::ENGINE_PATCH || request.engine() == v1::ENGINE_REFERENCE) {
    request.set_engine(v1::ENGINE_NONE);
  }
  request.clear_patch();
  request.clear_edits();
  request.clear_check();
  request.clear_tolerate_failing();
  *request.mutable_source() = task.source();
  *request.mutable_commands() = task.commands();
  *request.mutable_targets() = NamedTestsOf(task).targets();
  *request.mutable_protect() = task.protect();
  *request.mutable_allow() = task.allow();
  request.set_instruction(task.instruction());
  // A patch that exists already has no use for it.
  request.set_issue(request.engine() == v1::ENGINE_NONE ? "" : task.issue());
  request.set_junit(task.junit());
  if (!task.directory().empty()) request.set_directory(task.directory());
  if (!task.image().empty()) request.set_image(task.image());
  if (!task.as_of().empty()) request.set_as_of(task.as_of());
  if (!task.only().empty()) *request.mutable_only() = task.only();
  if (task.has_revision()) *request.mutable_revision() = task.revision();
  if (task.has_timeouts()) request.mutable_timeouts()->MergeFrom(task.timeouts());
  for (const auto& [name, value] : task.env()) (*request.mutable_env())[name] = value;
  for (const auto& [name, value] : task.toolchains()) (*request.mutable_toolchains())[name] = value;
  return request;
}

bool IsJudged(v1::Verdict verdict) {
  return verdict != v1::VERDICT_UNSPECIFIED && verdict != v1::VERDICT_INFRA_ERROR &&
         verdict != v1::VERDICT_CANCELLED;
}

bool CountsInRate(v1::Verdict verdict) {
  return IsJudged(verdict) && verdict != v1::VERDICT_NO_REWARD;
}

int JudgedSamples(const v1::EvalStatistics& statistics) {
  int judged = statistics.ended_samples();
  for (const auto& count : statistics.verdicts()) {
    if (!IsJudged(count.verdict())) judged -= count.samples();
  }
  return judged;
}

std::optional<std::string> WhyResultsDiffer(const v1::SampleResult& result) {
  const bool is_fixed = result.verdict() == v1::VERDICT_FIXED;
  if (ResolvedBySwebenchRules(result).value_or(is_fixed) == is_fixed) return std::nullopt;
  return is_fixed ? result.swebench().reason() : result.message();
}

std::vector<DifferingSample> DifferingSamples(const v1::Eval& eval) {
  std::vector<DifferingSample> differing;
  for (const v1::TaskResult& task : eval.tasks()) {
    for (int number = 1; number <= task.samples_size(); ++number) {
      const v1::SampleResult& result = task.samples(number - 1);
      if (auto why = WhyResultsDiffer(result)) {
        differing.push_back({&task, number, &result, *std::move(why)});
      }
    }
  }
  return differing;
}

}  // namespace fixrunner
