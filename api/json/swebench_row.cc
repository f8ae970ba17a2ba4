#include "api/json/swebench_row.h"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "api/json/project_keys.h"
#include "api/rules/run_request.h"
#include "common/relative_path.h"
#include "common/text.h"

namespace fixrunner::json {
namespace {

using Spellings = std::initializer_list<const char*>;

// A table gives every row every column, so null and "" are absent values.
bool IsGiven(const Value& value) {
  return value && !value.IsNull() && !(value.IsText() && value.Text().empty());
}

std::string TextOf(const Value& row, Spellings keys) {
  for (const char* key : keys) {
    if (const Value value = row[key]; IsGiven(value)) return value.Text();
  }
  return "";
}

// An array, or a string that holds one.
google::protobuf::RepeatedPtrField<std::string> IdsOf(const Value& row, Spellings keys) {
  for (const char* key : keys) {
    const Value value = row[key];
    if (!IsGiven(value)) continue;
    if (!value.IsText()) return value.Texts();
    // Parsed, each of these signs costs up to 80 bytes.
    constexpr int kMaxSigns = 2'000'000;
    const std::string text = value.Text();
    const auto is_sign = [](char sign) { return sign == ',' || sign == '[' || sign == '{'; };
    if (std::ranges::count_if(text, is_sign) > kMaxSigns) {
      value.Require(false, "names too many tests");
      return {};
    }
    const auto inner = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    std::string problem;
    auto ids = Value(inner, problem).Texts();
    value.Require(problem.empty(), "must be an array of strings, or one written as JSON");
    return ids;
  }
  return {};
}

// In RFC 3339. pandas and `datasets` export a time without its zone, or as a count since 1970.
std::string TimeOf(const Value& value) {
  constexpr double kYear5000 = 1e11;
  const std::string text = absl::StrReplaceAll(value.TextOrNumber(), {{"/", "-"}, {" ", "T"}});
  absl::Time time;
  bool is_read = false;
  for (const char* format : {"%Y-%m-%dT%H:%M:%E*S%Ez", "%Y-%m-%dT%H:%M:%E*S", "%Y-%m-%d"}) {
    is_read = is_read || absl::ParseTime(format, text, &time, nullptr);
  }
  if (double count = 0; !is_read && absl::SimpleAtod(text, &count) && count > 0 && count < 1e20) {
    while (count > kYear5000) count /= 1000;
    time = absl::UnixEpoch() + absl::Seconds(count);
    is_read = true;
  }
  value.Require(is_read, "must be a time, such as 2023-05-31T12:00:00Z");
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ", time, absl::UTCTimeZone());
}

void ReadFacts(const Value& row, v1::SwebenchRow& facts) {
  facts.set_repo(row["repo"].NonEmptyText());
  row["repo"].Require(CheckRelativePath(facts.repo()).ok(), "must be owner/name");
  if (const Value version = row["version"]; IsGiven(version)) {
    facts.set_version(version.TextOrNumber());
  }
  if (const Value time = row["created_at"]; IsGiven(time)) facts.set_created_at(TimeOf(time));
  facts.set_eval_script(TextOf(row, {"eval_script"}));
  facts.set_log_parser(TextOf(row, {"log_parser"}));
  const std::string type = TextOf(row, {"eval_type"});
  facts.set_fail_only(type == "fail_only");
  row["eval_type"].Require(type.empty() || type == "pass_and_fail" || facts.fail_only(),
                           "must be pass_and_fail or fail_only");
  *facts.mutable_fail_to_pass() = IdsOf(row, {"FAIL_TO_PASS", "fail_to_pass"});
  *facts.mutable_pass_to_pass() = IdsOf(row, {"PASS_TO_PASS", "pass_to_pass"});
}

}  // namespace

bool IsSwebenchRow(const Value& row) { return row["instance_id"] && !(row["id"] && row["source"]); }

bool ReadSwebenchRow(const Value& row, v1::EvalTask& task) {
  task.set_id(row["instance_id"].NonEmptyText());
  ReadFacts(row, *task.mutable_swebench());
  auto& git = *task.mutable_source()->mutable_git();
  git.set_url(absl::StrCat("https://github.com/", task.swebench().repo(), ".git"));
  git.set_ref(row["base_commit"].NonEmptyText());
  const auto read_keys = [&](const auto& keys) {
    for (const Key<v1::EvalTask>& key : keys) {
      const Value value = row[key.name];
      if (value && !value.IsNull() && key.name != absl::string_view("image")) key.read(value, task);
    }
  };
  read_keys(kEnvironmentKeys<v1::EvalTask>);
  read_keys(kStepKeys<v1::EvalTask>);
  task.set_image(TextOf(row, {"image", "image_name", "docker_image"}));
  if (std::string patch = TextOf(row, {"patch", "golden_patch"}); !patch.empty()) {
    task.set_reference_patch(std::move(patch));
  }
  task.set_test_patch(TextOf(row, {"test_patch"}));

  const std::string statement = TextOf(row, {"problem_statement"});
  const absl::string_view start = absl::string_view(statement).substr(0, kMaxInstructionBytes);
  task.set_instruction(statement.substr(0, WholeCharacters(start)));
  return start.size() < statement.size();
}

}  // namespace fixrunner::json
