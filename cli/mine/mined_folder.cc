#include "cli/mine/mined_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/suites/records.h"
#include "cli/mine/row.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;

// Its first line names the repository. Each other is a commit's outcome, or names a trial.
constexpr const char* kLogName = "mining.jsonl";

std::string LineOf(const auto& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

// On a line of its own, even if the last was left open.
absl::Status AppendLine(const fs::path& path, std::string line) {
  ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDWR | O_APPEND | O_CREAT, 0644));
  char last = '\n';
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size > 0 && pread(file.get(), &last, 1, size - 1) == 1 && last != '\n') line.insert(0, "\n");
  return WriteAll(file.get(), line);
}

absl::StatusOr<std::vector<Row>> ReadRows(const fs::path& path) {
  std::vector<Row> rows;
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (absl::IsNotFound(text.status())) return rows;
  RETURN_IF_ERROR(text.status());
  RETURN_IF_ERROR(ForEachJsonRecord(path, *text, [&](nlohmann::json& row, const std::string&) {
    rows.emplace_back(row);
    return absl::OkStatus();
  }));
  return rows;
}

// With the keys in the order in which they were written.
absl::StatusOr<std::vector<Row>> ReadOwnLines(const fs::path& path) {
  std::vector<Row> rows;
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (absl::IsNotFound(text.status())) return rows;
  RETURN_IF_ERROR(text.status());
  for (const absl::string_view line : absl::StrSplit(*text, '\n')) {
    // A full disk may have cut one short.
    Row row = Row::parse(line, nullptr, /*allow_exceptions=*/false);
    if (row.is_object()) rows.push_back(std::move(row));
  }
  return rows;
}

absl::Status CheckIsOurs(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0) {
    return Invalid("--out cannot be written to ", Quoted(folder.native()), ": ",
                   error ? error.message() : std::strerror(errno));
  }
  if (fs::exists(folder / kLogName, error) || fs::is_empty(folder, error)) return absl::OkStatus();
  return FailedPrecondition(
      Quoted(folder.native()),
      fs::exists(folder / "suite.jsonl", error)
          ? absl::StrCat(" holds a suite, and no ", kLogName, " to go on from")
          : " is not empty",
      ". Give --out a new folder");
}

}  // namespace

std::string TextIn(const Row& row, const char* key) {
  const auto found = row.find(key);
  return found != row.end() && found->is_string() ? found->get<std::string>() : "";
}

MinedFolder::MinedFolder(fs::path folder, const History& history)
    : folder_(std::move(folder)),
      history_(history),
      sources_{.git_dir = fs::absolute(folder_ / kSourcesName)} {}

absl::StatusOr<MinedFolder> MinedFolder::Open(const fs::path& folder, const History& history) {
  RETURN_IF_ERROR(CheckIsOurs(folder));
  MinedFolder opened(folder, history);
  RETURN_IF_ERROR(AppendLine(folder / kLogName, ""));
  absl::StatusOr<UniqueFd> lock = TryLockFile(folder / kLogName);
  if (absl::IsFailedPrecondition(lock.status())) {
    return FailedPrecondition("another command is mining into ", Quoted(folder.native()));
  }
  ASSIGN_OR_RETURN(opened.lock_, std::move(lock));
  RETURN_IF_ERROR(opened.ReadLog());
  ASSIGN_OR_RETURN(opened.rows_, ReadRows(opened.suite_file()));
  ASSIGN_OR_RETURN(opened.pending_, ReadOwnLines(opened.pending_file()));
  std::erase_if(opened.pending_, [&](const Row& row) {
    const Outcome* outcome = opened.Find(TextIn(row, "commit"));
    return outcome == nullptr || outcome->state != kPending;
  });
  RETURN_IF_ERROR(opened.WritePending());
  return opened;
}

absl::Status MinedFolder::ReadLog() {
  ASSIGN_OR_RETURN(const std::vector<Row> entries, ReadOwnLines(folder_ / kLogName));
  const std::vector<Commit>& commits = history_.commits();
  if (entries.empty()) {
    return Log({{"repository", history_.name()},
                {"newest", commits.front().id},
                {"oldest", commits.back().id}});
  }
  // History may have been deepened or rewritten since.
  const Row& origin = entries.front();
  if (!history_.Has(TextIn(origin, "newest")) && !history_.Has(TextIn(origin, "oldest"))) {
    return FailedPrecondition(Quoted(folder_.native()), " holds the suite of another repository, ",
                              Quoted(TextIn(origin, "repository")), ". Give --out a new folder");
  }
  try {
    for (const Row& entry : entries) {
      if (entry.contains("trial")) trial_ = TextIn(entry, "trial");
      if (entry.contains("commit")) {
        outcomes_[TextIn(entry, "commit")] = nlohmann::json(entry).get<Outcome>();
      }
    }
  } catch (const nlohmann::json::exception& problem) {
    return Invalid((folder_ / kLogName).native(), " is damaged: ", problem.what());
  }
  return absl::OkStatus();
}

absl::Status MinedFolder::Log(const nlohmann::json& entry) {
  return AppendLine(folder_ / kLogName, LineOf(entry));
}

absl::Status MinedFolder::WritePending() const {
  std::error_code error;
  if (pending_.empty()) {
    fs::remove(pending_file(), error);
    return absl::OkStatus();
  }
  std::string text;
  for (const Row& row : pending_) text += LineOf(row);
  const fs::path next = pending_file() += ".new";
  RETURN_IF_ERROR(WriteFile(next, text));
  return std::rename(next.c_str(), pending_file().c_str()) == 0 ? absl::OkStatus()
                                                                : ErrnoError(next.native());
}

const Outcome* MinedFolder::Find(const std::string& commit) const {
  const auto found = outcomes_.find(commit);
  return found == outcomes_.end() ? nullptr : &found->second;
}

absl::Status MinedFolder::Record(const Outcome& outcome) {
  const Outcome* known = Find(outcome.commit);
  if (known != nullptr && nlohmann::json(*known) == nlohmann::json(outcome))
    return absl::OkStatus();
  outcomes_[outcome.commit] = outcome;
  return Log(outcome);
}

absl::Status MinedFolder::AddPending(const Outcome& outcome, Row row, const v1::TaskDraft& draft) {
  const fs::path fix = folder_ / TextIn(row, "referencePatch");
  std::error_code reported_by_write;
  fs::create_directories(fix.parent_path(), reported_by_write);
  RETURN_IF_ERROR(WriteFile(fix, draft.reference_patch()));
  RETURN_IF_ERROR(WriteFile(folder_ / TextIn(row, "testPatch"), draft.test_patch()));
  pending_.push_back(std::move(row));
  // Checks that run side by side end in any order.
  std::ranges::stable_sort(pending_, {}, [&](const Row& one) {
    return std::ranges::find(history_.commits(), TextIn(one, "commit"), &Commit::id);
  });
  RETURN_IF_ERROR(WritePending());
  return Record(outcome);
}

// Each is a commit with no parent, so the repository has no message, author or fix.
absl::Status MinedFolder::AddSources() {
  std::set<std::string> branches;
  for (const Row& row : pending_) {
    for (const char* key : {"ref", "installRef"}) branches.insert(TextIn(row.at("source"), key));
  }
  branches.erase("");
  ASSIGN_OR_RETURN(
      const std::string objects,
      GitOutput(history_.repository(), {.argv = {"rev-parse", "--git-path", "objects"}}));
  const auto git = [&](std::vector<std::string> arguments, std::string input = "") {
    const std::string quoted = absl::StrCat("\"", absl::CEscape(objects), "\"");
    return GitOutput(sources_, {.argv = std::move(arguments),
                                .environment = {{"GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted}},
                                .input = std::move(input)});
  };
  RETURN_IF_ERROR(git({"init", "--bare", "--quiet", "--template="}).status());
  std::string commits;
  std::string updates;
  for (const std::string& branch : branches) {
    ASSIGN_OR_RETURN(
        const std::string head,
        git({"rev-list", "--max-count=1", "--no-commit-header",
             "--format=tree %T%nauthor fixrunner <> %ct +0000%ncommitter fixrunner <> %ct +0000",
             std::string(absl::StripPrefix(branch, kBranchPrefix))}));
    ASSIGN_OR_RETURN(const std::string id, git({"hash-object", "-t", "commit", "-w", "--stdin"},
                                               head + "\n\nThe source\n"));
    absl::StrAppend(&commits, id, "\n");
    absl::StrAppend(&updates, "update refs/heads/", branch, " ", id, "\n");
  }
  RETURN_IF_ERROR(
      git({"pack-objects", "--quiet", "--revs", sources_.git_dir / "objects/pack/pack"}, commits)
          .status());
  RETURN_IF_ERROR(git({"update-ref", "--stdin"}, updates).status());
  // Without the clone, so that it fails if an object is lacking.
  return GitOutput(sources_, {.argv = {"repack", "-adfnq", "--no-write-bitmap-index"}}).status();
}

absl::Status MinedFolder::SetTrial(const std::string& eval_id) {
  trial_ = eval_id;
  return Log({{"trial", eval_id}});
}

absl::Status MinedFolder::Settle(const Outcome& outcome) {
  const auto is_its = [&](const Row& row) { return TextIn(row, "commit") == outcome.commit; };
  const auto found = std::ranges::find_if(pending_, is_its);
  if (found == pending_.end()) return absl::OkStatus();
  const Row& row = *found;
  if (outcome.state == kKept && std::ranges::none_of(rows_, is_its)) {
    RETURN_IF_ERROR(AppendLine(suite_file(), LineOf(row)));
    rows_.push_back(row);
  }
  RETURN_IF_ERROR(Record(outcome));
  for (const char* key : {"referencePatch", "testPatch"}) {
    std::error_code ignored;
    if (outcome.state != kKept) fs::remove(folder_ / TextIn(row, key), ignored);
  }
  pending_.erase(found);
  return WritePending();
}

absl::Status MinedFolder::CheckOut(const std::string& ref, const fs::path& into) const {
  ASSIGN_OR_RETURN(const TempFolder scratch, MakeScratchForGit());
  return GitOutput({sources_.git_dir, fs::absolute(into)},
                   {.argv = {"read-tree", "--reset", "-u", "refs/heads/" + ref},
                    .environment = {{"GIT_INDEX_FILE", scratch.path() / "index"}},
                    .directory = into})
      .status();
}

}  // namespace fixrunner::cli
