#include "web-gateway/run_form.h"

#include "web-gateway/json_body.h"
#include "web-gateway/replies.h"
#include "web-gateway/run_fields.h"

namespace fixrunner::gateway {

void FormErrors::AddBrokenRules(std::vector<FieldProblem> problems) {
  const auto unreadable = field_errors;
  for (FieldProblem& problem : problems) {
    if (!unreadable.contains(problem.field)) {
      field_errors[problem.field].push_back(std::move(problem.message));
    }
  }
}

Reply FormErrors::ReplyTo(const Request& request) const {
  nlohmann::json body = {{"error", "invalid request"},
                         {"details", {{"formErrors", form_errors}, {"fieldErrors", field_errors}}}};
  if (!HasJsonContentType(request)) {
    body["message"] = "the body was ignored, since Content-Type is not application/json";
  }
  return JsonReply(400, body);
}

RunForm RunForm::Read(const nlohmann::json& body, SourceKey source_key) {
  RunForm form;
  if (!body.is_object()) {
    form.form_errors.emplace_back("the body must be a JSON object");
    return form;
  }
  const std::string key = source_key == SourceKey::kSource ? "source" : "uploadId";
  v1::Source& source = *form.request.mutable_source();
  ReadField(body, key, form, [&](const json::Value& value) {
    source_key == SourceKey::kSource ? ReadSource(value, source)
                                     : source.set_upload_id(value.NonEmptyText());
  });
  ReadRunOptions(body, form.request, form);

  std::vector<FieldProblem> problems = FindProblems(form.request);
  for (FieldProblem& problem : problems) {
    if (problem.field == "source") problem.field = key;
  }
  form.AddBrokenRules(std::move(problems));
  return form;
}

}  // namespace fixrunner::gateway
