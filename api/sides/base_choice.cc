#include "api/sides/base_choice.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner {
namespace {

constexpr size_t kShortIdBytes = 7;
constexpr size_t kMaxShownNameBytes = 200;

// The line that git prints. Empty if its answer is no.
absl::StatusOr<std::string> Ask(const GitRunner& git, const std::vector<std::string>& arguments) {
  ASSIGN_OR_RETURN(const ToolResult result, git(arguments));
  return std::string(result.exit_code == 0 ? absl::StripAsciiWhitespace(result.out) : "");
}

absl::StatusOr<std::string> IdOf(const GitRunner& git, const std::string& name) {
  return Ask(git, {"rev-parse", "--quiet", "--verify", name + "^{commit}"});
}

std::string BranchOf(absl::string_view ref) {
  if (absl::ConsumePrefix(&ref, "refs/heads/")) return std::string(ref);
  if (!absl::ConsumePrefix(&ref, "refs/remotes/")) return "";
  return std::string(ref.substr(ref.find('/') + 1));
}

// A branch's copies, here and on the usual remotes.
absl::StatusOr<std::vector<NamedCommit>> TipsOf(const GitRunner& git, const std::string& branch) {
  std::vector<NamedCommit> tips;
  for (const std::string remote : {"", "origin/", "upstream/"}) {
    const char* const place = remote.empty() ? "refs/heads/" : "refs/remotes/";
    ASSIGN_OR_RETURN(const std::string id, IdOf(git, absl::StrCat(place, remote, branch)));
    if (!id.empty()) tips.push_back({id, remote + branch, branch});
  }
  return tips;
}

// Empty if the repository has no default branch.
absl::StatusOr<std::vector<NamedCommit>> DefaultTips(const GitRunner& git) {
  // Only where nothing is checked out does HEAD name the default branch.
  ASSIGN_OR_RETURN(const std::string bare, Ask(git, {"config", "--bool", "core.bare"}));
  ASSIGN_OR_RETURN(
      const std::string declared,
      Ask(git, {"symbolic-ref", "--quiet", bare == "true" ? "HEAD" : "refs/remotes/origin/HEAD"}));
  ASSIGN_OR_RETURN(const std::string configured, Ask(git, {"config", "init.defaultBranch"}));
  for (const std::string& branch : std::vector<std::string>{BranchOf(declared), configured, "main",
                                                            "master", "trunk", "develop"}) {
    if (branch.empty()) continue;
    ASSIGN_OR_RETURN(std::vector<NamedCommit> tips, TipsOf(git, branch));
    if (!tips.empty()) return tips;
  }
  return std::vector<NamedCommit>();
}

// Whether a branch may have come from another, here or on the remote.
absl::StatusOr<bool> HasOtherBranches(const GitRunner& git) {
  ASSIGN_OR_RETURN(const std::string origin, Ask(git, {"config", "--local", "remote.origin.url"}));
  ASSIGN_OR_RETURN(const std::string branches,
                   Ask(git, {"for-each-ref", "--count=2", "refs/heads"}));
  return !origin.empty() || branches.find('\n') != std::string::npos;
}

// `if_whole` ends the message where no history is missing.
absl::Status NoBase(const GitRunner& git, const std::string& problem, absl::string_view if_whole) {
  ASSIGN_OR_RETURN(const std::string shallow, Ask(git, {"rev-parse", "--is-shallow-repository"}));
  return absl::NotFoundError(absl::StrCat(
      problem, shallow == "true" ? " in this shallow clone. Run `git fetch --unshallow`, or in "
                                   "GitHub Actions check out with `fetch-depth: 0`"
                                 : if_whole));
}

// A branch's copies may be behind or ahead of each other, so the latest merge base counts.
absl::StatusOr<NamedCommit> MergeBase(const GitRunner& git, const NamedCommit& head,
                                      const std::vector<NamedCommit>& tips) {
  std::vector<std::string> arguments = {"merge-base", head.id};
  for (const NamedCommit& tip : tips) arguments.push_back(tip.id);
  ASSIGN_OR_RETURN(const std::string id, Ask(git, arguments));
  if (id.empty()) {
    return NoBase(git,
                  absl::StrCat(head.Label(), " has no commit in common with ", tips[0].Label()),
                  ". Give another base with --base, or a diff with --patch");
  }
  const auto same = std::ranges::find(tips, id, &NamedCommit::id);
  if (same != tips.end()) return *same;
  return NamedCommit{id,
                     "merge base with " + (tips[0].name.empty() ? tips[0].Label() : tips[0].name)};
}

absl::Status UnknownBase(const GitRunner& git, const std::string& wanted) {
  const std::string problem = "the base " + Quoted(wanted) + " is no branch, tag or commit";
  constexpr absl::string_view kOtherwise = " of the repository";
  ASSIGN_OR_RETURN(const std::string origin, Ask(git, {"config", "--local", "remote.origin.url"}));
  const bool is_id =
      wanted.size() >= kShortIdBytes && std::ranges::all_of(wanted, absl::ascii_isxdigit);
  if (origin.empty() || is_id || wanted.find_first_of("~^") != std::string::npos) {
    return NoBase(git, problem, kOtherwise);
  }
  // A plain fetch would not bring it to a clone of one branch.
  const absl::string_view branch = absl::StripPrefix(wanted, "origin/");
  return absl::NotFoundError(
      absl::StrCat(problem, kOtherwise, ". If it is a branch of the remote, run `git fetch origin ",
                   ShellQuoted(absl::StrCat(branch, ":refs/remotes/origin/", branch)),
                   "`, with --unshallow in a shallow clone"));
}

}  // namespace

std::string NamedCommit::Label() const {
  const std::string short_id = id.substr(0, kShortIdBytes);
  if (name.empty()) return short_id;
  return absl::StrCat(Shortened(ToValidUtf8(name), kMaxShownNameBytes), " (", short_id, ")");
}

absl::StatusOr<std::optional<NamedCommit>> FindCommit(const GitRunner& git,
                                                      const std::string& name) {
  if (name.starts_with('-') || name.starts_with('^')) return std::nullopt;
  for (const std::string& spelling : {name, "origin/" + name}) {
    ASSIGN_OR_RETURN(const std::string id, IdOf(git, spelling));
    if (id.empty()) continue;
    ASSIGN_OR_RETURN(const std::string ref,
                     Ask(git, {"rev-parse", "--verify", "--symbolic-full-name", spelling}));
    const std::string branch = BranchOf(ref);
    if (name == "HEAD") return NamedCommit{id, branch, branch};
    return NamedCommit{id, ref.empty() && id.starts_with(name) ? "" : spelling, branch};
  }
  return std::nullopt;
}

absl::StatusOr<NamedCommit> ChooseBase(const GitRunner& git, const NamedCommit& head,
                                       const std::string& wanted, bool uncommitted) {
  if (!wanted.empty()) {
    ASSIGN_OR_RETURN(const std::optional<NamedCommit> tip, FindCommit(git, wanted));
    if (!tip) return UnknownBase(git, wanted);
    return MergeBase(git, head, {*tip});
  }
  ASSIGN_OR_RETURN(const std::vector<NamedCommit> tips, DefaultTips(git));
  if (!tips.empty() && head.branch != tips[0].branch) {
    ASSIGN_OR_RETURN(NamedCommit base, MergeBase(git, head, tips));
    // A tag or a detached commit in the default branch's history is on that branch.
    if (!head.branch.empty() || base.id != head.id) return base;
  }
  if (uncommitted) return head;
  ASSIGN_OR_RETURN(const std::string parent, IdOf(git, head.id + "^"));
  if (parent.empty()) {
    return NoBase(git, head.Label() + " has no parent to compare it with",
                  ": it is the first commit. Change a file, or give a diff with --patch");
  }
  if (tips.empty() && !head.branch.empty()) {
    ASSIGN_OR_RETURN(const bool may_be_off_it, HasOtherBranches(git));
    if (may_be_off_it) {
      return absl::NotFoundError(absl::StrCat(
          "no default branch is found to compare ", head.Label(),
          " with. Name it with --base; a clone of one branch first needs `git fetch origin "
          "NAME:refs/remotes/origin/NAME`, with --unshallow if it is shallow. `--base HEAD^` "
          "checks only the last commit"));
    }
  }
  return NamedCommit{parent, head.name.empty() ? "" : head.name + "^"};
}

}  // namespace fixrunner
