#include "web-gateway/run_fields.h"

#include "api/json/project_keys.h"

namespace fixrunner::gateway {
namespace {

using json::Value;

v1::Argv ReadArgv(const Value& value) {
  v1::Argv argv;
  if (value.IsFalse()) return argv;
  *argv.mutable_words() = value.Texts();
  value.Require(!argv.words().empty(), "must not be empty; false skips an install or a build");
  return argv;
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

void ReadCheck(const Value& value, v1::RunRequest& request) {
  if (value.IsFalse()) return;
  v1::CheckOptions& check = *request.mutable_check();
  if (value.IsTrue() || !value.Require(value.IsObject(), "must be true, false or an object"))
    return;
  if (const Value base = value["base"]) check.set_base(base.NonEmptyText());
  if (const Value proof = value["requireProof"]) check.set_require_proof(proof.Flag());
}

using Run = v1::RunRequest;

constexpr json::Key<Run> kOptionalFields[] = {
    {"commands", [](const Value& v, Run& r) { ReadCommands(v, *r.mutable_commands()); }},
    {"maxAttempts", [](const Value& v, Run& r) { r.set_max_attempts(v.Integer()); }},
    {"runBuildAfterTestsPass",
     [](const Value& v, Run& r) { r.set_run_build_after_tests_pass(v.Flag()); }},
    {"runner", [](const Value& v, Run& r) { r.set_runner(v.Choice<v1::Runner>()); }},
    {"engine", [](const Value& v, Run& r) { r.set_engine(v.Choice<v1::Engine>()); }},
    {"patch", [](const Value& v, Run& r) { r.set_patch(v.Text()); }},
    {"patchName", [](const Value& v, Run& r) { r.set_patch_name(v.Text()); }},
    {"edits", ReadEdits},
    {"check", ReadCheck},
    {"hunks", [](const Value& v, Run& r) { r.set_hunks(v.Integer()); }},
    {"tolerateFailing", [](const Value& v, Run& r) { r.set_tolerate_failing(v.Flag()); }},
    {"failFast", [](const Value& v, Run& r) { r.set_fail_fast(v.Flag()); }},
    {"cache", [](const Value& v, Run& r) { r.set_cache(v.Flag()); }},
    {"confirm", [](const Value& v, Run& r) { r.set_confirm(v.Integer()); }},
    {"targets", [](const Value& v, Run& r) { *r.mutable_targets() = v.Texts(); }},
    {"protect", [](const Value& v, Run& r) { *r.mutable_protect() = v.Texts(); }},
    {"allow", [](const Value& v, Run& r) { *r.mutable_allow() = v.Texts(); }},
    {"junit", [](const Value& v, Run& r) { r.set_junit(v.Text()); }},
    {"model", [](const Value& v, Run& r) { r.set_model(v.NonEmptyText()); }},
    {"agent", [](const Value& v, Run& r) { *r.mutable_agent()->mutable_words() = v.Texts(); }},
    {"issue", [](const Value& v, Run& r) { r.set_issue(v.Text()); }},
    {"candidates", [](const Value& v, Run& r) { r.set_candidates(v.Integer()); }},
    {"instruction", [](const Value& v, Run& r) { r.set_instruction(v.Text()); }},
};

}  // namespace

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

void ReadCommands(const Value& value, v1::Commands& commands) {
  if (const Value install = value["install"]) *commands.mutable_install() = ReadArgv(install);
  if (const Value test = value["test"]) *commands.mutable_test() = ReadArgv(test);
  if (const Value build = value["build"]) *commands.mutable_build() = ReadArgv(build);
}

void ReadField(const nlohmann::json& body, const std::string& key, FormErrors& errors,
               const std::function<void(const Value&)>& read) {
  std::string problem;
  read(Value(body, key, key, problem));
  if (!problem.empty()) errors.field_errors[key].push_back(problem);
}

void ReadRunOptions(const nlohmann::json& body, v1::RunRequest& request, FormErrors& errors) {
  const auto read = [&](const auto& keys) {
    for (const json::Key<Run>& key : keys) {
      if (!body.contains(key.name)) continue;
      ReadField(body, key.name, errors, [&](const Value& value) { key.read(value, request); });
    }
  };
  read(json::kEnvironmentKeys<Run>);
  read(json::kStepKeys<Run>);
  read(kOptionalFields);
}

}  // namespace fixrunner::gateway
