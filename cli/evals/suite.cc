#include "cli/evals/suite.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "api/json/project_keys.h"
#include "api/json/swebench_row.h"
#include "api/rules/evaluation.h"
#include "api/rules/image_name.h"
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

class SuiteReader {
 public:
  SuiteReader(fs::path base, const EvalOptions& options, const v1::EvalPlan& plan)
      : base_(std::move(base)),
        options_(options),
        plan_(plan),
        only_(options.only.begin(), options.only.end()) {}

  absl::Status Add(nlohmann::json& record, const std::string& place) {
    std::erase_if(record.get_ref<nlohmann::json::object_t&>(),
                  [](const auto& member) { return member.second.is_null(); });
    SuiteTask added{.place = place};
    std::string problem;
    const Value row(record, problem);
    const bool is_instance = json::IsSwebenchRow(row);
    const std::string id = row[is_instance ? "instance_id" : "id"].NonEmptyText();
    if (problem.empty() && !only_.empty() && !only_.contains(id)) {
      suite.left_out.insert(id);
      return absl::OkStatus();
    }
    if (!is_instance) RETURN_IF_ERROR(CheckSpelling(record));
    absl::Status status = is_instance ? ReadInstance(row, added) : ReadTask(row, added);
    status.Update(ReadCommands(row["commands"], *added.task.mutable_commands()));
    if (!problem.empty()) return Invalid(problem);
    RETURN_IF_ERROR(status);

    if (options_.no_images) added.task.clear_image();
    added.task.set_image(LocateImage(added.task.image(), base_));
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
  absl::Status ReadCommands(const Value& commands, v1::Commands& own) const {
    if (commands) {
      RETURN_IF_ERROR(ReadCommand(commands, "install", &v1::Commands::mutable_install, own));
      RETURN_IF_ERROR(ReadCommand(commands, "test", &v1::Commands::mutable_test, own));
      RETURN_IF_ERROR(ReadCommand(commands, "build", &v1::Commands::mutable_build, own));
    }
    const v1::Commands& flags = plan_.run().commands();
    if (!own.has_install() && flags.has_install()) *own.mutable_install() = flags.install();
    if (!own.has_test() && flags.has_test()) *own.mutable_test() = flags.test();
    if (!own.has_build() && flags.has_build()) *own.mutable_build() = flags.build();
    return absl::OkStatus();
  }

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
    if (json::ReadSwebenchRow(row, task)) {
      suite.warnings.push_back(absl::StrCat(added.place, ": problem_statement is cut to its first ",
                                            kMaxInstructionBytes, " bytes"));
    }
    if (!options_.repos) return absl::OkStatus();
    const std::string& repo = task.swebench().repo();
    const std::string joined = absl::StrReplaceAll(repo, {{"/", "__"}});
    const std::string mirrored = absl::StrReplaceAll(repo, {{"/", "+"}}) + "/repo";
    const std::string name = fs::path(repo).filename();
    for (const std::string& folder : {repo, joined, mirrored, name, task.id()}) {
      if (!CheckRelativePath(folder).ok()) continue;
      for (const char* ending : {"", ".git"}) {
        std::error_code error;
        const fs::path path = fs::canonical(fs::path(*options_.repos) / (folder + ending), error);
        if (error) continue;
        task.mutable_source()->mutable_git()->set_url(ToValidUtf8(FileUrlOf(path)));
        return absl::OkStatus();
      }
    }
    // An image holds its repository.
    if (!task.image().empty() && !options_.no_images) return absl::OkStatus();
    return Invalid("--repos has no folder ", Quoted(repo), ", ", Quoted(joined), ", ",
                   Quoted(mirrored), " or ", Quoted(name));
  }

  const fs::path base_;
  const EvalOptions& options_;
  const v1::EvalPlan& plan_;
  const std::set<std::string> only_;
  int64_t bytes_ = 0;
};

}  // namespace

absl::StatusOr<Suite> ReadSuite(const EvalOptions& options, const v1::EvalPlan& plan) {
  const std::string& file = *options.suite;
  const fs::path folder = fs::path(file).parent_path();
  SuiteReader reader(folder.empty() ? "." : folder, options, plan);
  const auto add = std::bind_front(&SuiteReader::Add, &reader);
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) {
    RETURN_IF_ERROR(ForEachRecordInFolder(file, /*all_splits=*/!options.only.empty(), add,
                                          reader.suite.warnings));
  } else {
    ASSIGN_OR_RETURN(const std::string text, ReadInput("the suite", file, kMaxEvalBytes));
    RETURN_IF_ERROR(ForEachRecord(file, text, add));
  }
  for (const std::string& id : options.only) {
    if (!reader.suite.by_id.contains(id)) {
      return Invalid("--only names ", Quoted(id), ", and ", file, " has no task with that id");
    }
  }
  if (reader.suite.tasks.empty()) return Invalid(file, " has no tasks");
  reader.suite.answers.insert(fs::canonical(file, ignored));
  return std::move(reader.suite);
}

}  // namespace fixrunner::cli
