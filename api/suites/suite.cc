#include "api/suites/suite.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "api/json/project_keys.h"
#include "api/json/swebench_row.h"
#include "api/rules/evaluation.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner {
namespace {

using json::Value;

constexpr absl::string_view kKeys[] = {
    "id",      "source",        "commands", "instruction", "referencePatch", "testPatch",
    "targets", "mustStillPass", "protect",  "allow",       "junit",          "directory",
    "env",     "toolchains",    "asOf",     "only",        "issue"};

// Other keys are the user's own, but hidden tests must not be lost to a slip in spelling.
absl::Status CheckSpelling(const nlohmann::json& record) {
  const auto folded = [](absl::string_view key) {
    std::string letters =
        absl::StrReplaceAll(absl::AsciiStrToLower(key), {{"_", ""}, {"-", ""}, {" ", ""}});
    if (!letters.empty() && letters.back() == 's') letters.pop_back();
    return letters;
  };
  for (const auto& member : record.items()) {
    for (const absl::string_view key : kKeys) {
      if (member.key() != key && folded(member.key()) == folded(key)) {
        return Invalid("the key ", Quoted(member.key()), " must be spelt ", Quoted(key));
      }
    }
  }
  return absl::OkStatus();
}

// `shared` is for the steps that the task leaves out.
void ReadCommands(const Value& commands, const v1::Commands& shared, v1::Commands& own) {
  const auto read = [&](const std::string& step, v1::Argv* (v1::Commands::*field)()) {
    const Value value = commands[step];
    if (value && !value.IsNull()) *(own.*field)() = json::ReadCommandLine(value);
  };
  if (commands) {
    read("install", &v1::Commands::mutable_install);
    read("test", &v1::Commands::mutable_test);
    read("build", &v1::Commands::mutable_build);
  }
  if (!own.has_install() && shared.has_install()) *own.mutable_install() = shared.install();
  if (!own.has_test() && shared.has_test()) *own.mutable_test() = shared.test();
  if (!own.has_build() && shared.has_build()) *own.mutable_build() = shared.build();
}

absl::Status ReadTask(const Value& row, const SuiteFolder& folder, Suite& suite, SuiteTask& added) {
  const auto read_patch = [&](const std::string& key) -> absl::StatusOr<std::string> {
    const std::string name = row[key].NonEmptyText();
    if (name.find('\n') != name.npos)
      return Invalid(key, " must be the path of a diff, not its text");
    return folder.ReadPatch(key, name, suite);
  };
  v1::EvalTask& task = added.task;
  task.set_id(row["id"].NonEmptyText());
  const Value source = row["source"];
  const Value ref = source["ref"];
  ASSIGN_OR_RETURN(added.local, folder.PlanSource(
                                    source[source["url"] ? "url" : "path"].NonEmptyText(),
                                    ref && !ref.IsNull() ? std::optional(ref.Text()) : std::nullopt,
                                    *task.mutable_source()));
  if (const Value earlier = source["installRef"];
      earlier && earlier.Require(task.source().has_git(), "needs a url or a ref")) {
    task.mutable_source()->mutable_git()->set_install_ref(earlier.Text());
  }
  if (const Value revision = row["revision"]; revision.IsObject() && revision["tag"]) {
    task.mutable_revision()->set_tag(revision["tag"].Text());
    if (revision["distance"]) task.mutable_revision()->set_distance(revision["distance"].Integer());
  }
  json::ReadKeys(row, json::kEnvironmentKeys<v1::EvalTask>, task);
  json::ReadKeys(row, json::kStepKeys<v1::EvalTask>, task);
  if (row["referencePatch"]) {
    ASSIGN_OR_RETURN(*task.mutable_reference_patch(), read_patch("referencePatch"));
  }
  if (row["testPatch"]) {
    ASSIGN_OR_RETURN(*task.mutable_test_patch(), read_patch("testPatch"));
  }
  json::ReadTaskTerms(row, task);
  return absl::OkStatus();
}

}  // namespace

absl::Status Suite::WithPlace(const absl::Status& refusal) const {
  for (const auto& [id, index] : by_id) {
    if (absl::StartsWith(refusal.message(), "task " + Quoted(id))) {
      return WithContext(refusal, tasks[index].place);
    }
  }
  return refusal;
}

absl::Status SuiteReader::Add(nlohmann::json& record, const std::string& place) {
  std::erase_if(record.get_ref<nlohmann::json::object_t&>(),
                [](const auto& member) { return member.second.is_null(); });
  SuiteTask added{.place = place};
  std::string problem;
  const Value row(record, problem);
  const bool is_instance = json::IsSwebenchRow(row);
  const std::string id = row[is_instance ? "instance_id" : "id"].NonEmptyText();
  if (problem.empty() && !Wants(id)) return absl::OkStatus();
  absl::Status status;
  if (!is_instance) {
    RETURN_IF_ERROR(CheckSpelling(record));
    status = ReadTask(row, folder_, suite, added);
  } else if (json::ReadSwebenchRow(row, added.task)) {
    suite.warnings.push_back(absl::StrCat(place, ": problem_statement is cut to its first ",
                                          kMaxInstructionBytes, " bytes"));
  }
  ReadCommands(row["commands"], plan_.run().commands(), *added.task.mutable_commands());
  if (!problem.empty()) return Invalid(problem);
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(folder_.Locate(added.task));
  return Admit(std::move(added));
}

bool SuiteReader::Wants(const std::string& id) {
  if (only_.empty() || only_.contains(id)) return true;
  suite.left_out.insert(id);
  return false;
}

absl::Status SuiteReader::Admit(SuiteTask added) {
  const std::vector<FieldProblem> problems = FindProblems(added.task);
  if (!problems.empty()) return Invalid(problems[0].message);
  const auto [first, is_new] = suite.by_id.emplace(added.task.id(), suite.tasks.size());
  if (!is_new) {
    return Invalid("the id ", Quoted(first->first), " is repeated from ",
                   suite.tasks[first->second].place);
  }
  bytes_ += static_cast<int64_t>(added.task.ByteSizeLong());
  suite.tasks.push_back(std::move(added));
  if (bytes_ <= kMaxEvalBytes && std::ssize(suite.tasks) <= kMaxEvalRuns) return absl::OkStatus();
  return Invalid("a suite may have ", kMaxEvalRuns, " tasks and ", kMaxEvalBytes >> 20, " MiB");
}

}  // namespace fixrunner
