#include "api/json/building.h"
#include "api/json/public_json.h"

namespace fixrunner {
namespace {

using namespace json;  // NOLINT(google-build-using-namespace)

Json When(bool is_given, Json value) { return is_given ? std::move(value) : Json(); }

// A request takes no null.
Json WithoutNulls(const Json& object) {
  if (!object.is_object()) return object;
  Json kept = Json::object();
  for (const auto& [key, value] : object.items()) {
    if (!value.is_null()) kept[key] = WithoutNulls(value);
  }
  return kept;
}

Json GivenCommandsJson(const v1::Commands& commands) {
  const auto or_skip = [](const v1::Argv& argv) {
    return argv.words().empty() ? Json(false) : Texts(argv.words());
  };
  return Object()
      .Add("install", When(commands.has_install(), or_skip(commands.install())))
      .Add("test", When(commands.has_test(), or_skip(commands.test())))
      .Add("build", When(commands.has_build(), or_skip(commands.build())));
}

Json EditJson(const v1::Edit& edit) {
  return Object().Add("path", edit.path()).Add("content", edit.content());
}

Json CheckOptionsJson(const v1::CheckOptions& check) {
  return Object().Add("base", TextOrNull(check.base())).Add("requireProof", check.require_proof());
}

Json RequestJson(const v1::RunRequest& request) {
  const auto list = [](const auto& texts) { return When(!texts.empty(), Texts(texts)); };
  const auto pairs = [](const auto& texts) { return When(!texts.empty(), TextsByName(texts)); };
  return Object()
      .Add("source", SourceJson(request.source()))
      .Add("engine", Name(request.engine()))
      .Add("check", When(request.has_check(), CheckOptionsJson(request.check())))
      .Add("patch", When(request.has_patch(), request.patch()))
      .Add("patchName", TextOrNull(request.patch_name()))
      .Add("edits", When(!request.edits().empty(), Each(request.edits(), EditJson)))
      .Add("model", TextOrNull(request.model()))
      .Add("agent", list(request.agent().words()))
      .Add("instruction", TextOrNull(request.instruction()))
      .Add("issue", TextOrNull(request.issue()))
      .Add("candidates", When(request.has_candidates(), request.candidates()))
      .Add("commands", When(request.has_commands(), GivenCommandsJson(request.commands())))
      .Add("timeouts", When(request.has_timeouts(), TimeoutsJson(request.timeouts())))
      .Add("directory", TextOrNull(request.directory()))
      .Add("env", pairs(request.env()))
      .Add("toolchains", pairs(request.toolchains()))
      .Add("image", TextOrNull(request.image()))
      .Add("asOf", TextOrNull(request.as_of()))
      .Add("only", list(request.only()))
      .Add("junit", TextOrNull(request.junit()))
      .Add("targets", list(request.targets()))
      .Add("tolerateFailing", When(request.tolerate_failing(), true))
      .Add("failFast", When(request.fail_fast(), true))
      .Add("protect", list(request.protect()))
      .Add("allow", list(request.allow()))
      .Add("hunks", When(request.has_hunks(), request.hunks()))
      .Add("confirm", When(request.has_confirm(), request.confirm()))
      .Add("maxAttempts", When(request.has_max_attempts(), request.max_attempts()))
      .Add("runBuildAfterTestsPass",
           When(request.has_run_build_after_tests_pass(), request.run_build_after_tests_pass()))
      .Add("cache", When(request.has_cache(), request.cache()))
      .Add("runner", Name(request.runner()));
}

}  // namespace

std::string ToJson(const v1::RecallRunResponse& recalled, JsonLayout layout) {
  return Print(WithoutNulls(RequestJson(recalled.request())), layout);
}

}  // namespace fixrunner
