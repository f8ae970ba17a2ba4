#include "web-gateway/run_form.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace fixrunner::gateway {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Pair;

RunForm Read(const std::string& body, RunForm::SourceKey key = RunForm::SourceKey::kSource) {
  return RunForm::Read(nlohmann::json::parse(body), key);
}

RunForm ReadWithSource(const std::string& members) {
  return Read(R"({"source": {"type": "fixture", "fixtureId": "f"}, )" + members + "}");
}

TEST(RunFormTest, ReadsEveryField) {
  const RunForm form = Read(R"({
      "source": {"type": "git", "url": "u", "ref": "r"},
      "commands": {"install": false, "test": ["npm", "test"]},
      "maxAttempts": 4.0, "runBuildAfterTestsPass": false, "runner": "local", "engine": "patch",
      "edits": [{"path": "a", "mode": "replace_file", "content": ""}],
      "timeouts": {"install": 1, "test": 2, "build": 3}, "cache": false, "confirm": 0,
      "targets": ["t"], "protect": ["p"], "allow": ["q"], "junit": "j.xml", "unknown": null})");
  v1::RunRequest expected;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
      source { git { url: "u" ref: "r" } } commands { install {} test { words: ["npm", "test"] } }
      max_attempts: 4 run_build_after_tests_pass: false runner: RUNNER_LOCAL engine: ENGINE_PATCH
      edits { path: "a" } timeouts { install: 1 test: 2 build: 3 } cache: false confirm: 0
      targets: "t" protect: "p" allow: "q" junit: "j.xml")",
                                                            &expected));
  EXPECT_THAT(form.field_errors, IsEmpty());
  EXPECT_EQ(form.request.DebugString(), expected.DebugString());
}

TEST(RunFormTest, ReadsACheck) {
  EXPECT_TRUE(ReadWithSource(R"("check": true)").request.has_check());
  EXPECT_FALSE(ReadWithSource(R"("check": false)").request.has_check());
  EXPECT_TRUE(ReadWithSource(R"("tolerateFailing": true)").request.tolerate_failing());
  const RunForm form = ReadWithSource(
      R"("check": {"base": "main", "requireProof": true}, "hunks": 0, "patchName": "a.diff")");
  EXPECT_THAT(form.field_errors, IsEmpty());
  EXPECT_EQ(form.request.check().ShortDebugString(), R"(base: "main" require_proof: true)");
  EXPECT_TRUE(form.request.has_hunks());
  EXPECT_EQ(form.request.patch_name(), "a.diff");
}

TEST(RunFormTest, FilesOneProblemUnderItsTopLevelKey) {
  struct Case {
    std::string key, value, words;
  };
  const Case cases[] = {
      {"maxAttempts", R"("3")", "must be an integer"},
      {"maxAttempts", "null", "must be an integer"},
      {"maxAttempts", "2.5", "must be an integer"},
      {"maxAttempts", "0", "from 1 to 10"},
      {"maxAttempts", "4294967299", "from 1 to 10"},
      {"maxAttempts", "1e300", "from 1 to 10"},
      {"runBuildAfterTestsPass", "1", "true or false"},
      {"commands", "[]", "commands must be an object"},
      {"commands", R"({"test": "npm test"})", "commands.test must be an array"},
      {"commands", R"({"test": ["npm", 1]})", "commands.test[1] must be a string"},
      {"commands", R"({"test": [""]})", "empty"},
      {"commands", R"({"test": false})", "cannot be skipped"},
      {"commands", R"({"build": []})", "false skips"},
      {"commands", R"({"build": null})", "must be an array"},
      {"runner", R"("LOCAL")", "one of local, tensorlake"},
      {"engine", R"("oracle")", "one of reference, patch, none, model, agent"},
      {"model", R"("")", "must not be empty"},
      {"agent", R"([])", "must name a program"},
      {"edits", "[]", "must not be empty"},
      {"edits", R"([{"path": "a"}])", "edits[0].content is required"},
      {"edits", R"([{"path": "a", "content": "", "mode": "append"}])", "must be replace_file"},
      {"timeouts", R"({"test": -1})", "test timeout"},
      {"check", R"("main")", "must be true, false or an object"},
      {"check", R"({"base": "--all"})", "must name a branch"},
      {"check", R"({"requireProof": 1})", "check.requireProof must be true or false"},
      {"hunks", "1001", "from 0 to 1000"},
      {"tolerateFailing", R"("yes")", "true or false"},
      {"patchName", "null", "must be a string"},
  };
  for (const auto& [key, value, words] : cases) {
    EXPECT_THAT(ReadWithSource('"' + key + "\": " + value).field_errors,
                ElementsAre(Pair(key, ElementsAre(HasSubstr(words)))))
        << value;
  }
}

TEST(RunFormTest, ReportsAllBadFieldsAtOnce) {
  EXPECT_THAT(Read(R"({"maxAttempts": 11, "cache": "no"})").field_errors,
              ElementsAre(Key("cache"), Key("maxAttempts"),
                          Pair("source", ElementsAre("source is required"))));
}

TEST(RunFormTest, NamesThePartOfASourceThatIsWrong) {
  EXPECT_THAT(Read(R"({"source": {"type": "upload", "fixtureId": "f"}})").field_errors["source"],
              ElementsAre("source.uploadId is required"));
  EXPECT_THAT(Read(R"({"source": {"type": "ftp"}})").field_errors["source"],
              ElementsAre(HasSubstr("source.type must be one of")));
}

TEST(RunFormTest, FilesABadUploadUnderUploadId) {
  for (const char* body : {"{}", R"({"uploadId": ""})", R"({"uploadId": "\u0000"})"}) {
    EXPECT_THAT(Read(body, RunForm::SourceKey::kUploadId).field_errors,
                ElementsAre(Key("uploadId")));
  }
}

TEST(RunFormTest, AnArrayIsAnErrorOfTheWholeForm) {
  const RunForm form = Read("[]");
  EXPECT_THAT(form.form_errors, Contains(HasSubstr("object")));
  EXPECT_THAT(form.field_errors, IsEmpty());
}

}  // namespace
}  // namespace fixrunner::gateway
