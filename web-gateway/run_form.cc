#include "web-gateway/run_form.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/json/enum_names.h"
#include "proto/rules/run_request.h"

namespace fixrunner {
namespace {

using Json = nlohmann::json;
using Strings = google::protobuf::RepeatedPtrField<std::string>;

// A value in the body, or the absence of one. Reading it as a type that it does not have gives an
// empty result and records a problem, unless its top-level field already has one.
class Value {
 public:
  Value(const Json& object, const std::string& key, std::string name, std::string& problem)
      : name_(std::move(name)), problem_(problem) {
    if (const auto member = object.find(key); member != object.end()) json_ = &*member;
  }

  explicit operator bool() const { return json_ != nullptr; }
  bool IsFalse() const { return *this && json_->is_boolean() && !json_->get<bool>(); }

  // Gives `holds`.
  bool Require(bool holds, absl::string_view rule) const {
    if (!holds && problem_.empty()) {
      problem_ = absl::StrCat(name_, " ", *this ? rule : "is required");
    }
    return holds;
  }

  Value operator[](const std::string& key) const {
    static const Json kNothing;
    const bool is_object = Require(*this && json_->is_object(), "must be an object");
    return {is_object ? *json_ : kNothing, key, absl::StrCat(name_, ".", key), problem_};
  }

  std::string Text() const {
    return Require(*this && json_->is_string(), "must be a string") ? json_->get<std::string>()
                                                                    : "";
  }

  std::string NonEmptyText() const {
    std::string text = Text();
    Require(!text.empty(), "must not be empty");
    return text;
  }

  bool Flag() const {
    return Require(*this && json_->is_boolean(), "must be true or false") && json_->get<bool>();
  }

  // One that does not fit is clamped, which keeps it outside every field's range.
  int32_t Integer() const {
    const double number = *this && json_->is_number() ? json_->get<double>() : std::nan("");
    if (!Require(std::trunc(number) == number, "must be an integer")) return 0;
    using Limits = std::numeric_limits<int32_t>;
    return static_cast<int32_t>(std::clamp<double>(number, Limits::min(), Limits::max()));
  }

  template <typename Enum>
  Enum Choice() const {
    const std::optional<Enum> choice = ParseEnum<Enum>(Text());
    Require(choice.has_value(), "must be one of " + absl::StrJoin(EnumNames<Enum>(), ", "));
    return choice.value_or(Enum{});
  }

  // Stops at the first problem.
  void ForEach(const std::function<void(const Value&)>& read) const {
    if (!Require(*this && json_->is_array(), "must be an array")) return;
    for (size_t i = 0; i < json_->size() && problem_.empty(); ++i) {
      read(Value(&(*json_)[i], absl::StrCat(name_, "[", i, "]"), problem_));
    }
  }

  Strings Texts() const {
    Strings texts;
    ForEach([&](const Value& item) { texts.Add(item.Text()); });
    return texts;
  }

 private:
  Value(const Json* json, std::string name, std::string& problem)
      : json_(json), name_(std::move(name)), problem_(problem) {}

  const Json* json_ = nullptr;
  std::string name_;
  std::string& problem_;
};

void ReadSource(const Value& value, v1::Source& source) {
  const std::string type = value["type"].Text();
  if (type == "fixture") {
    source.set_fixture_id(value["fixtureId"].NonEmptyText());
  } else if (type == "upload") {
    source.set_upload_id(value["uploadId"].NonEmptyText());
  } else if (type == "localPath") {
    source.set_local_path(value["path"].NonEmptyText());
  } else if (type == "git") {
    source.mutable_git()->set_url(value["url"].NonEmptyText());
    if (const Value ref = value["ref"]) source.mutable_git()->set_ref(ref.Text());
  } else {
    value["type"].Require(false, "must be one of fixture, upload, localPath, git");
  }
}

v1::Argv ReadArgv(const Value& value) {
  v1::Argv argv;
  if (value.IsFalse()) return argv;
  *argv.mutable_words() = value.Texts();
  value.Require(!argv.words().empty(), "must not be empty; false skips an install or a build");
  return argv;
}

void ReadCommands(const Value& value, v1::Commands& commands) {
  if (const Value install = value["install"]) *commands.mutable_install() = ReadArgv(install);
  if (const Value test = value["test"]) *commands.mutable_test() = ReadArgv(test);
  if (const Value build = value["build"]) *commands.mutable_build() = ReadArgv(build);
}

void ReadTimeouts(const Value& value, v1::Timeouts& timeouts) {
  if (const Value install = value["install"]) timeouts.set_install(install.Integer());
  if (const Value test = value["test"]) timeouts.set_test(test.Integer());
  if (const Value build = value["build"]) timeouts.set_build(build.Integer());
}

void ReadEdits(const Value& value, v1::RunRequest& request) {
  value.ForEach([&](const Value& item) {
    v1::Edit& edit = *request.add_edits();
    edit.set_path(item["path"].NonEmptyText());
    edit.set_content(item["content"].Text());
    if (const Value mode = item["mode"]) {
      mode.Require(mode.Text() == "replace_file", "must be replace_file");
    }
  });
  // No edits would read as none given, and a fixture would then get its reference fix.
  value.Require(!request.edits().empty(), "must not be empty");
}

struct Field {
  const char* key;
  void (*read)(const Value&, v1::RunRequest&);
};

using Run = v1::RunRequest;

constexpr Field kSourceField = {"source",
                                [](const Value& v, Run& r) { ReadSource(v, *r.mutable_source()); }};
constexpr Field kUploadIdField = {"uploadId", [](const Value& v, Run& r) {
                                    r.mutable_source()->set_upload_id(v.NonEmptyText());
                                  }};

constexpr Field kOptionalFields[] = {
    {"commands", [](const Value& v, Run& r) { ReadCommands(v, *r.mutable_commands()); }},
    {"maxAttempts", [](const Value& v, Run& r) { r.set_max_attempts(v.Integer()); }},
    {"runBuildAfterTestsPass",
     [](const Value& v, Run& r) { r.set_run_build_after_tests_pass(v.Flag()); }},
    {"runner", [](const Value& v, Run& r) { r.set_runner(v.Choice<v1::Runner>()); }},
    {"engine", [](const Value& v, Run& r) { r.set_engine(v.Choice<v1::Engine>()); }},
    {"patch", [](const Value& v, Run& r) { r.set_patch(v.Text()); }},
    {"edits", ReadEdits},
    {"timeouts", [](const Value& v, Run& r) { ReadTimeouts(v, *r.mutable_timeouts()); }},
    {"cache", [](const Value& v, Run& r) { r.set_cache(v.Flag()); }},
    {"confirm", [](const Value& v, Run& r) { r.set_confirm(v.Integer()); }},
    {"targets", [](const Value& v, Run& r) { *r.mutable_targets() = v.Texts(); }},
    {"protect", [](const Value& v, Run& r) { *r.mutable_protect() = v.Texts(); }},
    {"allow", [](const Value& v, Run& r) { *r.mutable_allow() = v.Texts(); }},
    {"junit", [](const Value& v, Run& r) { r.set_junit(v.Text()); }},
    {"model", [](const Value& v, Run& r) { r.set_model(v.NonEmptyText()); }},
    {"agent", [](const Value& v, Run& r) { *r.mutable_agent()->mutable_words() = v.Texts(); }},
    {"instruction", [](const Value& v, Run& r) { r.set_instruction(v.Text()); }},
};

}  // namespace

RunForm RunForm::Read(const Json& body, SourceKey source_key) {
  RunForm form;
  if (!body.is_object()) {
    form.form_errors.emplace_back("the body must be a JSON object");
    return form;
  }

  std::set<std::string> unreadable;
  const auto read = [&](const Field& field) {
    std::string problem;
    field.read(Value(body, field.key, field.key, problem), form.request);
    if (problem.empty()) return;
    form.field_errors[field.key].push_back(problem);
    unreadable.insert(field.key);
  };
  const Field& source = source_key == SourceKey::kSource ? kSourceField : kUploadIdField;
  read(source);
  for (const Field& field : kOptionalFields) {
    if (body.contains(field.key)) read(field);
  }

  for (FieldProblem& problem : FindProblems(form.request)) {
    const std::string key = problem.field == "source" ? source.key : problem.field;
    if (!unreadable.contains(key)) form.field_errors[key].push_back(std::move(problem.message));
  }
  return form;
}

}  // namespace fixrunner
