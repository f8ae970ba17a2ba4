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

void ReadSuiteFile(const Value& value, v1::SuiteFiles::File& file) {
  if (const Value path = value["path"]) file.set_path(path.Text());
  if (const Value id = value["uploadId"]) file.set_upload_id(id.NonEmptyText());
}

void ReadFiles(const Value& value, v1::SuiteFiles& files) {
  if (const Value id = value["uploadId"]) files.set_upload_id(id.NonEmptyText());
  if (const Value suite = value["suite"]) ReadSuiteFile(suite, *files.mutable_suite());
  if (const Value predictions = value["predictions"]) {
    predictions.ForEach([&](const Value& one) { ReadSuiteFile(one, *files.add_predictions()); });
  }
}

// A list of nulls has no patch in it, and must not leave the choice of engine to the server.
void ReadTasks(const Value& value, v1::StartEvalRequest& request) {
  bool has_predictions = false;
  value.ForEach([&](const Value& row) {
    ReadTask(row, *request.add_tasks());
    has_predictions |= static_cast<bool>(row["predictions"]);
  });
  v1::RunRequest& run = *request.mutable_plan()->mutable_run();
  if (has_predictions && run.engine() == v1::ENGINE_UNSPECIFIED) run.set_engine(v1::ENGINE_PATCH);
  value.Require(has_predictions || run.engine() != v1::ENGINE_PATCH,
                "must have predictions for the patch engine");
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
  ReadField(body, "files", form, [&](const Value& value) {
    if (value) ReadFiles(value, *form.request.mutable_files());
  });
  ReadField(body, "tasks", form, [&](const Value& value) {
    if (value || !form.request.has_files()) ReadTasks(value, form.request);
  });
  ReadField(body, "noImages", form, [&](const Value& value) {
    if (!value || !value.Flag()) return;
    for (v1::EvalTask& task : *form.request.mutable_tasks()) task.clear_image();
    if (form.request.has_files()) form.request.mutable_files()->set_no_images(true);
  });
  form.AddBrokenRules(FindProblems(plan));
  return form;
}

}  // namespace fixrunner::gateway
