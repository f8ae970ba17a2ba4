#include "web-gateway/eval_form.h"

#include "api/json/project_keys.h"
#include "api/json/swebench_row.h"
#include "api/rules/evaluation.h"
#include "web-gateway/run_fields.h"

namespace fixrunner::gateway {
namespace {

using json::Value;

void ReadOwnTask(const Value& row, v1::EvalTask& task) {
  task.set_id(row["id"].NonEmptyText());
  ReadSource(row["source"], *task.mutable_source());
  json::ReadKeys(row, json::kEnvironmentKeys<v1::EvalTask>, task);
  json::ReadKeys(row, json::kStepKeys<v1::EvalTask>, task);
  if (const Value value = row["referencePatch"]) task.set_reference_patch(value.Text());
  if (const Value value = row["testPatch"]) task.set_test_patch(value.Text());
  json::ReadTaskTerms(row, task);
}

void ReadTask(const Value& row, v1::EvalTask& task) {
  if (json::IsSwebenchRow(row)) {
    json::ReadSwebenchRow(row, task);
    if (const Value source = row["source"]) ReadSource(source, *task.mutable_source());
  } else {
    ReadOwnTask(row, task);
  }
  if (const Value value = row["commands"]) ReadCommands(value, *task.mutable_commands());
  if (const Value value = row["predictions"]) {
    int sample = 0;
    value.ForEach([&](const Value& patch) {
      ++sample;
      if (!patch.IsNull()) (*task.mutable_predictions())[sample] = patch.Text();
    });
  }
}

}  // namespace

EvalForm EvalForm::Read(const nlohmann::json& body) {
  EvalForm form;
  if (!body.is_object()) {
    form.form_errors.emplace_back("the body must be a JSON object");
    return form;
  }
  v1::EvalPlan& plan = *form.request.mutable_plan();
  ReadRunOptions(body, *plan.mutable_run(), form);
  ReadField(body, "name", form, [&](const Value& value) {
    if (value) plan.set_name(value.Text());
  });
  ReadField(body, "samples", form, [&](const Value& value) {
    if (value) plan.set_samples(value.Integer());
  });
  ReadField(body, "jobs", form, [&](const Value& value) {
    if (value) plan.set_jobs(value.Integer());
  });
  ReadField(body, "tasks", form, [&](const Value& value) {
    value.ForEach([&](const Value& row) { ReadTask(row, *form.request.add_tasks()); });
  });
  ReadField(body, "noImages", form, [&](const Value& value) {
    if (!value || !value.Flag()) return;
    for (v1::EvalTask& task : *form.request.mutable_tasks()) task.clear_image();
  });
  form.AddBrokenRules(FindProblems(plan));
  return form;
}

}  // namespace fixrunner::gateway
