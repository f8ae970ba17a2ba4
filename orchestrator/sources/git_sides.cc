#include "orchestrator/sources/git_sides.h"

#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/local_repository.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/sources/bare_repository.h"

namespace fixrunner::orchestrator {
namespace {

// NOT_FOUND: either is missing.
absl::StatusOr<CommitPair> SidesIn(const GitRunner& git, const std::string& ref,
                                   const std::string& wanted) {
  ASSIGN_OR_RETURN(const std::optional<NamedCommit> head, FindCommit(git, ref));
  if (!head)
    return absl::NotFoundError("the repository has no branch, tag or commit " + Quoted(ref));
  ASSIGN_OR_RETURN(const NamedCommit base, ChooseBase(git, *head, wanted, /*uncommitted=*/false));
  return CommitPair{base, *head};
}

absl::StatusOr<CommitPair> AsUsageError(absl::StatusOr<CommitPair> sides) {
  return absl::IsNotFound(sides.status()) ? Invalid(sides.status().message()) : sides;
}

// Only a repository on this machine knows its remotes' branches, and which one is the default.
std::optional<LocalRepository> RepositoryAt(absl::string_view url) {
  if (!absl::ConsumePrefix(&url, "file://")) return std::nullopt;
  const std::filesystem::path folder = absl::StrReplaceAll(url, {{"%25", "%"}});
  std::error_code error;
  if (std::filesystem::exists(folder / ".git", error)) return LocalRepository{folder / ".git"};
  if (std::filesystem::exists(folder / "HEAD", error)) return LocalRepository{folder};
  return std::nullopt;
}

// The refspecs that give `history` the remote's default branch, and what `names` start from. Its
// HEAD becomes the remote's.
absl::StatusOr<std::vector<std::string>> PlanHistory(const BareRepository& history,
                                                     const std::vector<std::string>& names) {
  static const LazyRE2 kSymbolic = {R"(ref: (refs/heads/\S+)\tHEAD)"};
  static const LazyRE2 kListed = {R"([[:xdigit:]]+\t(refs/[^\s^]+))"};
  static const LazyRE2 kShortId = {"[[:xdigit:]]{7,39}"};
  static const LazyRE2 kWholeId = {"[[:xdigit:]]{40}"};
  std::vector<std::string> patterns = {"HEAD", "refs/heads/main", "refs/heads/master"};
  std::vector<std::string> refspecs;
  for (const std::string& name : names) {
    const std::string start = name.substr(0, name.find_first_of("~^"));
    if (!start.empty()) patterns.push_back(start);
    if (RE2::FullMatch(start, *kWholeId))
      refspecs.push_back(absl::StrCat(start, ":refs/ids/", start));
    if (RE2::FullMatch(start, *kShortId)) refspecs.push_back("refs/heads/*:refs/heads/*");
  }
  ASSIGN_OR_RETURN(const std::string listed, history.ListRemote({"--symref"}, patterns));
  for (const absl::string_view line : absl::StrSplit(listed, '\n')) {
    std::string ref;
    const std::string text(line);
    if (RE2::FullMatch(text, *kSymbolic, &ref)) {
      RETURN_IF_ERROR(history.Output({"symbolic-ref", "HEAD", ref}).status());
    } else if (!RE2::FullMatch(text, *kListed, &ref)) {
      continue;
    }
    refspecs.push_back(absl::StrCat(ref, ":", ref));
  }
  if (refspecs.empty()) return absl::NotFoundError("it has no default branch");
  return refspecs;
}

// Whether history that is cut off could hold a later merge base.
absl::StatusOr<bool> MayHideBase(const BareRepository& history, const NamedCommit& base) {
  ASSIGN_OR_RETURN(const std::string cut,
                   history.Output({"rev-list", "-1", "--max-parents=0", "--all", "^" + base.id}));
  return !cut.empty();
}

}  // namespace

absl::StatusOr<CommitPair> FindSides(const std::string& url, const std::string& ref,
                                     const std::string& wanted,
                                     const std::filesystem::path& downloads,
                                     const GitOptions& options, absl::Time deadline) {
  if (const auto local = options.address_rule ? std::nullopt : RepositoryAt(url)) {
    const auto git = [&](const auto& arguments) { return local->Git({.argv = arguments}); };
    return AsUsageError(SidesIn(git, ref, wanted));
  }
  // A clone's name for a branch means that branch.
  const std::string base(absl::StripPrefix(wanted, "origin/"));
  ASSIGN_OR_RETURN(const BareRepository history,
                   BareRepository::Create(url, downloads, options, deadline));
  ASSIGN_OR_RETURN(const std::vector<std::string> refspecs, PlanHistory(history, {ref, base}));
  const auto git = [&](const auto& arguments) { return history.Git(arguments); };
  absl::StatusOr<CommitPair> sides;
  for (const char* depth : {"--depth=50", "--depth=1000", "--unshallow"}) {
    std::vector<std::string> arguments = {"--no-tags", "--filter=tree:0", depth, "origin"};
    arguments.insert(arguments.end(), refspecs.begin(), refspecs.end());
    RETURN_IF_ERROR(history.Fetch(arguments));
    sides = SidesIn(git, ref, base);
    if (!sides.ok() && !absl::IsNotFound(sides.status())) break;
    ASSIGN_OR_RETURN(const std::string shallow,
                     history.Output({"rev-parse", "--is-shallow-repository"}));
    if (!shallow.starts_with("true")) break;
    if (!sides.ok()) continue;
    ASSIGN_OR_RETURN(const bool unsure, MayHideBase(history, sides->base));
    if (!unsure) break;
  }
  return AsUsageError(std::move(sides));
}

}  // namespace fixrunner::orchestrator
