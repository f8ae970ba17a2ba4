#include "cli/evals/suite.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "api/json/project_keys.h"
#include "api/rules/evaluation.h"
#include "cli/evals/records.h"
#include "common/relative_path.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;
using json::Value;

constexpr absl::string_view kKeys[] = {
    "id",      "source",        "commands", "instruction", "referencePatch", "testPatch",
    "targets", "mustStillPass", "protect",  "allow",       "junit",          "directory",
    "env",     "toolchains",    "asOf",     "only"};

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

// A command line or an argv. An empty one, or false, skips the step.
absl::Status ReadCommand(const Value& commands, const std::string& step,
                         v1::Argv* (v1::Commands::*field)(), v1::Commands& read) {
  const Value value = commands[step];
  if (!value || value.IsNull()) return absl::OkStatus();
  v1::Argv* argv = (read.*field)();
  if (value.IsText()) return PlanCommand("commands." + step, value.Text(), argv);
  if (!value.IsFalse()) *argv->mutable_words() = value.Texts();
  return absl::OkStatus();
}

// An array, or a string that holds one.
google::protobuf::RepeatedPtrField<std::string> ReadIds(const Value& value) {
  if (!value) return {};
  if (!value.IsText()) return value.Texts();
  const nlohmann::json inner =
      nlohmann::json::parse(value.Text(), nullptr, /*allow_exceptions=*/false);
  std::string problem;
  auto ids = Value(inner, problem).Texts();
  value.Require(problem.empty(), "must be an array of strings, or one written as JSON");
  return ids;
}

class SuiteReader {
 public:
  SuiteReader(fs::path base, const v1::Commands& commands, const fs::path& repos)
      : base_(std::move(base)), commands_(commands), repos_(repos) {}

  absl::Status Add(nlohmann::json& record, const std::string& place) {
    std::erase_if(record.get_ref<nlohmann::json::object_t&>(),
                  [](const auto& member) { return member.second.is_null(); });
    SuiteTask added{.place = place};
    std::string problem;
    const Value row(record, problem);
    const bool is_instance = record.contains("instance_id") && !record.contains("source");
    if (!is_instance) RETURN_IF_ERROR(CheckSpelling(record));
    const absl::Status status = is_instance ? ReadInstance(row, added) : ReadTask(row, added);
    if (!problem.empty()) return Invalid(problem);
    RETURN_IF_ERROR(status);

    v1::Commands& own = *added.task.mutable_commands();
    if (!own.has_install() && commands_.has_install()) *own.mutable_install() = commands_.install();
    if (!own.has_test() && commands_.has_test()) *own.mutable_test() = commands_.test();
    if (!own.has_build() && commands_.has_build()) *own.mutable_build() = commands_.build();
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

  Suite suite;

 private:
  absl::Status ReadTask(const Value& row, SuiteTask& added) {
    v1::EvalTask& task = added.task;
    task.set_id(row["id"].NonEmptyText());
    const Value source = row["source"];
    const Value ref = source["ref"];
    ASSIGN_OR_RETURN(added.local,
                     PlanSource(source[source["url"] ? "url" : "path"].NonEmptyText(),
                                ref && !ref.IsNull() ? std::optional(ref.Text()) : std::nullopt,
                                base_, *task.mutable_source()));
    json::ReadKeys(row, json::kEnvironmentKeys<v1::EvalTask>, task);
    json::ReadKeys(row, json::kStepKeys<v1::EvalTask>, task);
    if (const Value commands = row["commands"]) {
      v1::Commands& own = *task.mutable_commands();
      RETURN_IF_ERROR(ReadCommand(commands, "install", &v1::Commands::mutable_install, own));
      RETURN_IF_ERROR(ReadCommand(commands, "test", &v1::Commands::mutable_test, own));
      RETURN_IF_ERROR(ReadCommand(commands, "build", &v1::Commands::mutable_build, own));
    }
    if (row["referencePatch"]) {
      ASSIGN_OR_RETURN(*task.mutable_reference_patch(), ReadPatch(row, "referencePatch"));
    }
    if (row["testPatch"]) {
      ASSIGN_OR_RETURN(*task.mutable_test_patch(), ReadPatch(row, "testPatch"));
    }
    json::ReadTaskTerms(row, task);
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> ReadPatch(const Value& row, const std::string& key) {
    const std::string name = row[key].NonEmptyText();
    if (name.find('\n') != name.npos)
      return Invalid(key, " must be the path of a diff, not its text");
    std::error_code ignored;
    suite.answers.insert(fs::canonical(base_ / name, ignored));
    return ReadInput(key, base_ / name, kMaxTaskBytes);
  }

  absl::Status ReadInstance(const Value& row, SuiteTask& added) {
    v1::EvalTask& task = added.task;
    task.set_id(row["instance_id"].NonEmptyText());
    ASSIGN_OR_RETURN(const std::string url, FindRepository(row["repo"].NonEmptyText(), task.id()));
    task.mutable_source()->mutable_git()->set_url(url);
    task.mutable_source()->mutable_git()->set_ref(row["base_commit"].NonEmptyText());
    json::ReadKeys(row, json::kEnvironmentKeys<v1::EvalTask>, task);
    if (const Value patch = row["patch"]; patch && !patch.Text().empty()) {
      task.set_reference_patch(patch.Text());
    }
    if (const Value patch = row["test_patch"]) task.set_test_patch(patch.Text());
    *task.mutable_tests()->mutable_targets() = ReadIds(row["FAIL_TO_PASS"]);
    *task.mutable_tests()->mutable_must_still_pass() = ReadIds(row["PASS_TO_PASS"]);

    const Value statement = row["problem_statement"];
    std::string instruction = statement ? statement.Text() : "";
    if (instruction.size() > kMaxInstructionBytes) {
      instruction.resize(
          WholeCharacters(absl::string_view(instruction).substr(0, kMaxInstructionBytes)));
      suite.warnings.push_back(absl::StrCat(added.place, ": problem_statement is cut to its first ",
                                            kMaxInstructionBytes, " bytes"));
    }
    task.set_instruction(std::move(instruction));
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> FindRepository(const std::string& repo, const std::string& id) const {
    if (!CheckRelativePath(repo).ok())
      return Invalid("repo must be owner/name, not ", Quoted(repo));
    if (repos_.empty()) return absl::StrCat("https://github.com/", repo, ".git");
    const std::string joined = absl::StrReplaceAll(repo, {{"/", "__"}});
    const std::string name = fs::path(repo).filename();
    for (const std::string& folder : {repo, joined, name, id}) {
      if (!CheckRelativePath(folder).ok()) continue;
      for (const char* ending : {"", ".git"}) {
        std::error_code error;
        const fs::path path = fs::canonical(repos_ / (folder + ending), error);
        if (!error) return ToValidUtf8(FileUrlOf(path));
      }
    }
    return Invalid("--repos has no folder ", Quoted(repo), ", ", Quoted(joined), " or ",
                   Quoted(name));
  }

  const fs::path base_;
  const v1::Commands& commands_;
  const fs::path& repos_;
  int64_t bytes_ = 0;
};

}  // namespace

absl::StatusOr<Suite> ReadSuite(const std::string& file, const v1::Commands& commands,
                                const fs::path& repos) {
  ASSIGN_OR_RETURN(const std::string text, ReadInput("the suite", file, kMaxEvalBytes));
  const fs::path folder = fs::path(file).parent_path();
  SuiteReader reader(folder.empty() ? "." : folder, commands, repos);
  RETURN_IF_ERROR(ForEachRecord(file, text, std::bind_front(&SuiteReader::Add, &reader)));
  if (reader.suite.tasks.empty()) return Invalid(file, " has no tasks");
  std::error_code ignored;
  reader.suite.answers.insert(fs::canonical(file, ignored));
  return std::move(reader.suite);
}

}  // namespace fixrunner::cli
