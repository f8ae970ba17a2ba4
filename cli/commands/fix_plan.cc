#include "cli/commands/fix_plan.h"

#include <unistd.h>

#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "common/local_repository.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

namespace fs = std::filesystem;

// A request travels in one message.
constexpr size_t kMaxPatchBytes = 64 << 20;
// Leaves room for an ellipsis in what a request allows.
constexpr size_t kPatchNameBytes = 250;

absl::StatusOr<LocalSource> ChooseSource(const FixOptions& options, v1::Source& source) {
  if (!options.fixture) return PlanSource(options.source.value_or("."), options.ref, "", source);
  if (options.source || options.ref) return Invalid("give --fixture or a source, not both");
  source.set_fixture_id(*options.fixture);
  return LocalSource();
}

absl::Status CheckWritable(absl::string_view flag, const fs::path& path) {
  std::error_code error;
  if (!path.has_filename() || fs::is_directory(path, error)) {
    return Invalid(flag, " must name a file, not the folder ", Quoted(path.string()));
  }
  // The `.` makes this fail where the parent is a file.
  const fs::path written = fs::exists(path, error) ? path : path.parent_path() / ".";
  if (access(written.c_str(), W_OK) == 0) return absl::OkStatus();
  return Invalid(flag, " cannot be written to ", Quoted(path.string()), ": ", std::strerror(errno));
}

absl::Status CheckDestinations(const FixOptions& options, const FixPlan& plan) {
  if (options.apply && plan.folder.empty()) {
    return Invalid("--apply needs a folder as the source, and no --ref; use --output instead");
  }
  if (options.apply && access(plan.folder.c_str(), W_OK) != 0) {
    return Invalid("--apply cannot write to ", plan.folder.string(), ": ", std::strerror(errno));
  }
  if (options.output == "-") {
    return Invalid("--output takes a file; `fixrunner show ID --diff` prints a diff");
  }
  if (options.markdown == "-") return Invalid("--markdown takes a file, such as /dev/stdout");
  if (options.markdown) RETURN_IF_ERROR(CheckWritable("--markdown", *options.markdown));
  return options.output ? CheckWritable("--output", *options.output) : absl::OkStatus();
}

// Pipes, such as that of `<(git diff)`, have no name worth listing.
std::string NameOfPatch(const fs::path& path) {
  std::error_code error;
  if (path == "-" || !fs::is_regular_file(path, error)) return "";
  return Shortened(ToValidUtf8(path.filename().string()), kPatchNameBytes);
}

absl::StatusOr<std::string> IssueOf(const FixOptions& options) {
  if (!options.issue && !options.issue_file) return "";
  if (options.issue && options.issue_file) return Invalid("give --issue or --issue-file, not both");
  const char* const flag = options.issue ? "--issue" : "--issue-file";
  if (options.patch)
    return Invalid(flag, " has a model or an agent write the fix, so it takes no --patch");
  std::string text = options.issue.value_or("");
  if (options.issue_file) {
    ASSIGN_OR_RETURN(text, ReadInput(flag, *options.issue_file, size_t{1} << 20));
  }
  if (absl::StrContains(text, '\0')) return Invalid(flag, " is not UTF-8 text");
  text = absl::StrReplaceAll(absl::StripPrefix(text, "\xEF\xBB\xBF"), {{"\r\n", "\n"}});
  absl::StripTrailingAsciiWhitespace(&text);
  if (text.empty()) return Invalid(flag, " is empty");
  return ToValidUtf8(text);
}

absl::StatusOr<FixPlan> CompletePlan(const FixOptions& options, FixPlan plan) {
  v1::RunRequest& request = plan.request;
  ASSIGN_OR_RETURN(static_cast<LocalSource&>(plan),
                   ChooseSource(options, *request.mutable_source()));
  RETURN_IF_ERROR(CheckDestinations(options, plan));
  RETURN_IF_ERROR(PlanRun(options, request));
  std::error_code error;
  const fs::path folder = fs::canonical(options.source.value_or("."), error);
  if (!options.fixture && fs::is_directory(folder, error)) {
    request.set_source_folder(ToValidUtf8(folder.native()));
  }
  request.mutable_only()->Assign(options.only.begin(), options.only.end());
  request.mutable_targets()->Assign(options.targets.begin(), options.targets.end());
  request.mutable_protect()->Assign(options.protect.begin(), options.protect.end());
  request.mutable_allow()->Assign(options.allow.begin(), options.allow.end());
  request.set_junit(options.junit.value_or(""));
  request.set_instruction(options.instruction.value_or(""));
  ASSIGN_OR_RETURN(*request.mutable_issue(), IssueOf(options));
  request.set_tolerate_failing(options.tolerate_failing);
  if (options.hunks) request.set_hunks(*options.hunks);
  if (options.patch) {
    request.set_patch_name(NameOfPatch(*options.patch));
    ASSIGN_OR_RETURN(*request.mutable_patch(),
                     ReadInput("--patch", *options.patch, kMaxPatchBytes));
  }
  const std::vector<FieldProblem> problems = FindProblems(request);
  if (!problems.empty()) return InTermsOfFlags(problems.front());
  return plan;
}

// A commit is read from a whole repository, and a bare one has nothing but commits.
CheckOptions WithWholeRepository(CheckOptions options) {
  std::error_code error;
  const fs::path folder = fs::canonical(options.source.value_or("."), error);
  if (options.fixture || !fs::is_directory(folder, error)) return options;
  if (fs::is_regular_file(folder / "HEAD", error) && fs::is_directory(folder / "objects", error)) {
    options.ref = options.ref.value_or("HEAD");
    return options;
  }
  const auto repository = options.ref ? LocalRepository::Holding(folder) : std::nullopt;
  if (repository && repository->work_tree != folder) {
    options.source = repository->work_tree;
    options.directory = ToValidUtf8(
        (folder.lexically_relative(repository->work_tree) / options.directory.value_or(""))
            .native());
  }
  return options;
}

}  // namespace

absl::StatusOr<FixPlan> PlanFix(const FixOptions& options) { return CompletePlan(options, {}); }

absl::StatusOr<FixPlan> PlanCheck(const CheckOptions& options) {
  if (options.model) return Invalid("--model is for `fix`: a check judges a change that exists");
  if (options.apply && !options.patch) {
    return Invalid("--apply needs --patch: without one, the change is in the source already");
  }
  if (options.base == "") return Invalid("--base must name a branch, tag or commit");
  FixPlan plan;
  v1::CheckOptions& check = *plan.request.mutable_check();
  check.set_base(options.base.value_or(""));
  check.set_require_proof(options.require_proof);
  return CompletePlan(WithWholeRepository(options), std::move(plan));
}

}  // namespace fixrunner::cli
