#include "cli/mine/history.h"

#include <re2/re2.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "api/sides/base_choice.h"
#include "common/http/url.h"
#include "common/settings.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;

constexpr absl::Duration kGitTimeout = absl::Hours(1);

std::string ComplaintOf(const ToolResult& result) {
  constexpr size_t kMaxBytes = 600;
  static const LazyRE2 kLogin = {R"(://[^/\s]*@)"};
  std::string text = ToValidUtf8(absl::StripAsciiWhitespace(result.err));
  RE2::GlobalReplace(&text, *kLogin, "://");
  return Shortened(absl::StrReplaceAll(text, {{"\n\n", " "}, {"\n", " "}}), kMaxBytes);
}

bool SaysItReverts(const std::string& message) {
  static const LazyRE2 kRevert = {R"((?i)\A(revert[ :(]|reapply ")|This reverts commit )",
                                  RE2::Latin1};
  return RE2::PartialMatch(message, *kRevert);
}

std::string NameIn(absl::string_view location) {
  for (const char* ending : {"/", ".git", "/"}) absl::ConsumeSuffix(&location, ending);
  return std::string(location.substr(location.find_last_of("/:") + 1));
}

}  // namespace

absl::StatusOr<std::string> GitOutput(const LocalRepository& repository, ToolCall call) {
  const std::string verb = call.argv.front();
  call.timeout = kGitTimeout;
  // A fetch sees the commits as they are, too.
  call.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
  ASSIGN_OR_RETURN(ToolResult result, repository.Git(std::move(call)));
  if (result.exit_code != 0) {
    return FailedPrecondition("git ", verb, " failed: ", ComplaintOf(result));
  }
  absl::StripTrailingAsciiWhitespace(&result.out);
  return std::move(result.out);
}

absl::StatusOr<History> History::Open(const std::string& url, const std::string& ref,
                                      const std::function<absl::Status()>& keep_going) {
  History history;
  if (absl::string_view path = url; absl::ConsumePrefix(&path, "file://")) {
    history.folder_ = absl::StrReplaceAll(path, {{"%25", "%"}});
    history.name_ = NameIn(history.folder_.native());
  } else {
    history.name_ = NameIn(WithoutCredentials(url));
    RETURN_IF_ERROR(history.Clone(url, keep_going));
  }
  std::error_code error;
  const fs::path& folder = history.folder_;
  history.repository_.git_dir = fs::exists(folder / ".git", error) ? folder / ".git" : folder;
  if (history.repository_.git_dir == folder && !fs::is_directory(folder / "objects", error)) {
    return Invalid(Quoted(folder.native()),
                   " is in no git repository, so it has no history. Give a clone or a git URL");
  }
  RETURN_IF_ERROR(history.List(ref));
  RETURN_IF_ERROR(history.FindReverts());
  return history;
}

absl::Status History::Clone(const std::string& url,
                            const std::function<absl::Status()>& keep_going) {
  ASSIGN_OR_RETURN(TempFolder scratch, MakeScratchForGit());
  folder_ = scratch_.emplace(std::move(scratch)).path() / "clone.git";
  ToolCall call{.argv = {"git", "clone", "--bare", "--quiet", "--template=", "--", url, folder_},
                .timeout = kGitTimeout,
                .keep_going = keep_going};
  for (const auto& [name, value] : CurrentEnvironment()) call.environment[name] = value;
  call.environment["GIT_TERMINAL_PROMPT"] = "0";
  call.environment["GIT_ALLOW_PROTOCOL"] = "https:http:ssh:git:file";
  ASSIGN_OR_RETURN(const ToolResult cloned, RunTool(call));
  if (cloned.exit_code == 0) return absl::OkStatus();
  return Invalid("cannot clone ", Quoted(WithoutCredentials(url)), ": ", ComplaintOf(cloned));
}

GitRunner History::Runner() const {
  return [this](const auto& arguments) { return repository_.Git({.argv = arguments}); };
}

absl::Status History::List(const std::string& ref) {
  ASSIGN_OR_RETURN(const std::string shallow,
                   GitOutput(repository_, {.argv = {"rev-parse", "--is-shallow-repository"}}));
  is_shallow_ = shallow == "true";
  ASSIGN_OR_RETURN(const std::optional<NamedCommit> tip, FindCommit(Runner(), ref));
  if (!tip) {
    return ref == "HEAD" ? Invalid("the repository's HEAD has no commit. Name a branch with --ref")
                         : Invalid("the repository has no branch, tag or commit ", Quoted(ref));
  }
  ASSIGN_OR_RETURN(const std::string listed,
                   GitOutput(repository_, {.argv = {"rev-list", "--first-parent", "--timestamp",
                                                    "--parents", tip->id, "--"}}));
  for (const absl::string_view line : absl::StrSplit(listed, '\n')) {
    // <time> <id> <parent>...
    const std::vector<std::string> fields = absl::StrSplit(line, ' ');
    int64_t seconds = 0;
    if (fields.size() < 2 || !absl::SimpleAtoi(fields[0], &seconds)) continue;
    commits_.push_back({fields[1], fields.size() > 2 ? fields[2] : "",
                        absl::FromUnixSeconds(seconds), fields.size() > 3});
  }
  if (commits_.size() > 1) return absl::OkStatus();
  return is_shallow_ ? Invalid("this shallow clone has no commit before ", tip->Label(), ". ",
                               kHowToUnshallow)
                     : Invalid(tip->Label(), " is the first commit, so it has no history");
}

absl::StatusOr<std::vector<std::pair<std::string, std::string>>> History::Messages(
    std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {"rev-list", "--encoding=UTF-8", "--format=%B%x00"});
  arguments.emplace_back("--");
  ASSIGN_OR_RETURN(const std::string listed, GitOutput(repository_, {.argv = arguments}));
  std::vector<std::pair<std::string, std::string>> messages;
  for (absl::string_view entry : absl::StrSplit(listed, '\0', absl::SkipWhitespace())) {
    // commit <id> LF <message>
    entry = absl::StripPrefix(absl::StripLeadingAsciiWhitespace(entry), "commit ");
    messages.push_back(absl::StrSplit(entry, absl::MaxSplits('\n', 1)));
  }
  return messages;
}

absl::Status History::FindReverts() {
  static const LazyRE2 kNamed = {R"(This reverts commit ([[:xdigit:]]{40}))", RE2::Latin1};
  ASSIGN_OR_RETURN(const auto reverts,
                   Messages({"--topo-order", "--grep=This reverts commit", commits_.front().id}));
  for (const auto& [id, message] : reverts) {
    // What it took away is back.
    if (reverted_.contains(id)) continue;
    re2::StringPiece rest = message;
    for (std::string named; RE2::FindAndConsume(&rest, *kNamed, &named);) reverted_.insert(named);
  }
  return absl::OkStatus();
}

bool History::Has(const std::string& commit) const {
  return FindCommit(Runner(), commit).value_or(std::nullopt).has_value();
}

absl::StatusOr<Account> History::AccountOf(const Commit& commit) const {
  constexpr int kMostMerged = 20;
  ASSIGN_OR_RETURN(const auto own, Messages({"--max-count=1", commit.id}));
  Account account{.messages = {own.empty() ? "" : own.front().second}};
  account.reverts = SaysItReverts(account.messages.front());
  account.was_reverted = reverted_.contains(commit.id);
  if (!commit.is_merge) return account;

  ASSIGN_OR_RETURN(const auto merged,
                   Messages({"--no-merges", "--reverse", absl::StrCat("--max-count=", kMostMerged),
                             commit.id, "^" + commit.parent}));
  bool all_revert = !merged.empty();
  bool all_reverted = !merged.empty();
  for (const auto& [id, message] : merged) {
    account.messages.push_back(message);
    all_revert &= SaysItReverts(message);
    all_reverted &= reverted_.contains(id);
  }
  account.reverts |= all_revert;
  account.was_reverted |= all_reverted;
  return account;
}

std::optional<GitRevision> History::Describe(const std::string& commit) const {
  return DescribeCommit(Runner(), commit);
}

absl::StatusOr<std::string> History::OldestAlike(size_t index, absl::Time start,
                                                 const std::vector<std::string>& files) const {
  size_t oldest = index + 1;
  while (oldest + 1 < commits_.size() && commits_[oldest].time >= start) ++oldest;
  ASSIGN_OR_RETURN(
      const std::string changed,
      GitOutput(repository_,
                {.argv = {"rev-list", "--first-parent", "--max-count=1", "--stdin"},
                 .environment = {{"GIT_LITERAL_PATHSPECS", "1"}},
                 .input = absl::StrCat(commits_[index].parent, "\n^", commits_[oldest].id, "\n--\n",
                                       absl::StrJoin(files, "\n"), "\n")}));
  return changed.empty() ? commits_[oldest].id : changed;
}

}  // namespace fixrunner::cli
