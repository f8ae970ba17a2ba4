#include "cli/commands/fix_plan.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "cli/commands/values.h"
#include "cli/folder/fingerprint.h"
#include "common/files.h"
#include "common/status.h"
#include "common/text.h"
#include "proto/rules/run_request.h"

namespace fixrunner {
namespace {

namespace fs = std::filesystem;

// A request travels in one message.
constexpr size_t kMaxPatchBytes = 64 << 20;

template <typename... Pieces>
absl::Status Refuse(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

// With a scheme, or in the form user@host:path.
bool IsGitUrl(absl::string_view text) {
  const absl::string_view host = text.substr(0, text.find(':'));
  return absl::StrContains(text, "://") ||
         (host != text && absl::StrContains(host, '@') && !absl::StrContains(host, '/'));
}

absl::Status PlanSource(const FixOptions& options, FixPlan& plan) {
  v1::Source& source = *plan.request.mutable_source();
  if (options.fixture) {
    if (options.source || options.ref) return Refuse("give --fixture or a source, not both");
    source.set_fixture_id(*options.fixture);
    return absl::OkStatus();
  }
  const std::string text = options.source.value_or(".");
  std::error_code error;
  const fs::path path = fs::canonical(text, error);
  if (error && !IsGitUrl(text)) {
    return Refuse(Quoted(text), " is no folder, zip or git URL: ", error.message());
  }
  const bool is_url = static_cast<bool>(error);
  if (is_url || (options.ref && fs::is_directory(path, error))) {
    source.mutable_git()->set_url(ToValidUtf8(is_url ? text : "file://" + path.string()));
    source.mutable_git()->set_ref(options.ref.value_or(""));
    return absl::OkStatus();
  }
  if (options.ref) return Refuse("--ref needs a git URL or a repository's folder");
  (fs::is_directory(path, error) ? plan.folder : plan.zip) = path;
  // It stands in for the upload's id while the request is checked.
  source.set_upload_id(ToValidUtf8(path.string()));
  return absl::OkStatus();
}

absl::Status Split(absl::string_view flag, const std::string& text, v1::Argv* argv) {
  ASSIGN_OR_RETURN(const std::vector<std::string> words, SplitCommand(flag, text));
  argv->mutable_words()->Assign(words.begin(), words.end());
  return absl::OkStatus();
}

absl::Status PlanCommands(const FixOptions& options, v1::Commands& commands) {
  if (options.install) {
    RETURN_IF_ERROR(Split("--install", *options.install, commands.mutable_install()));
  }
  if (options.test) RETURN_IF_ERROR(Split("--test", *options.test, commands.mutable_test()));
  if (options.build) RETURN_IF_ERROR(Split("--build", *options.build, commands.mutable_build()));
  return absl::OkStatus();
}

absl::StatusOr<std::string> ReadPatch(const std::string& name) {
  const UniqueFd file(name == "-" ? dup(STDIN_FILENO) : open(name.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return Refuse("--patch ", Quoted(name), ": ", std::strerror(errno));
  std::string patch;
  std::string buffer(64 << 10, '\0');
  while (patch.size() <= kMaxPatchBytes) {
    const absl::StatusOr<absl::string_view> piece = ReadPiece(file.get(), absl::MakeSpan(buffer));
    if (!piece.ok()) return Refuse("--patch ", Quoted(name), ": ", piece.status().message());
    absl::StrAppend(&patch, *piece);
    if (piece->size() < buffer.size() && patch.size() <= kMaxPatchBytes) return patch;
  }
  return Refuse("--patch ", Quoted(name), " is larger than ", kMaxPatchBytes >> 20, " MiB");
}

absl::Status CheckOutput(const fs::path& path) {
  if (path == "-") return Refuse("--output takes a file; `fixrunner show ID --diff` prints a diff");
  std::error_code error;
  if (!path.has_filename() || fs::is_directory(path, error)) {
    return Refuse("--output must name a file, not the folder ", Quoted(path.string()));
  }
  // The `.` makes this fail where the parent is a file.
  const fs::path written = fs::exists(path, error) ? path : path.parent_path() / ".";
  if (access(written.c_str(), W_OK) == 0) return absl::OkStatus();
  return Refuse("--output cannot be written to ", Quoted(path.string()), ": ",
                std::strerror(errno));
}

absl::Status CheckDestinations(const FixOptions& options, const FixPlan& plan) {
  if (options.apply && plan.folder.empty()) {
    return Refuse("--apply needs a folder as the source, and no --ref; use --output instead");
  }
  if (options.apply && access(plan.folder.c_str(), W_OK) != 0) {
    return Refuse("--apply cannot write to ", plan.folder.string(), ": ", std::strerror(errno));
  }
  return options.output ? CheckOutput(*options.output) : absl::OkStatus();
}

absl::Status PlanRun(const FixOptions& options, v1::RunRequest& request) {
  RETURN_IF_ERROR(PlanCommands(options, *request.mutable_commands()));
  if (options.engine) {
    ASSIGN_OR_RETURN(const auto engine, ParseChoice<v1::Engine>("--engine", *options.engine));
    request.set_engine(engine);
  }
  if (options.runner) {
    ASSIGN_OR_RETURN(const auto runner, ParseChoice<v1::Runner>("--runner", *options.runner));
    request.set_runner(runner);
  }
  if (options.timeout_seconds) {
    request.mutable_timeouts()->set_install(*options.timeout_seconds);
    request.mutable_timeouts()->set_test(*options.timeout_seconds);
    request.mutable_timeouts()->set_build(*options.timeout_seconds);
  }
  if (options.max_attempts) request.set_max_attempts(*options.max_attempts);
  if (options.confirm) request.set_confirm(*options.confirm);
  if (options.no_cache) request.set_cache(false);
  request.mutable_targets()->Assign(options.targets.begin(), options.targets.end());
  request.mutable_protect()->Assign(options.protect.begin(), options.protect.end());
  request.mutable_allow()->Assign(options.allow.begin(), options.allow.end());
  request.set_junit(options.junit.value_or(""));
  if (options.model && options.model->empty()) return Refuse("--model must name a model");
  request.set_model(options.model.value_or(""));
  if (options.agent) RETURN_IF_ERROR(Split("--agent", *options.agent, request.mutable_agent()));
  request.set_instruction(options.instruction.value_or(""));
  if (options.patch) {
    ASSIGN_OR_RETURN(*request.mutable_patch(), ReadPatch(*options.patch));
  }
  return absl::OkStatus();
}

// The request's rules speak of its fields, and the user typed flags.
absl::Status InTermsOfFlags(const FieldProblem& problem) {
  if (problem.field == "maxAttempts") {
    return Refuse("--max-attempts", absl::StripPrefix(problem.message, problem.field));
  }
  if (problem.field == "timeouts") return Refuse("--timeout: ", problem.message);
  if (problem.field == "junit" || problem.field == "engine") {
    return Refuse("--", problem.field, ": ", problem.message);
  }
  const bool is_flag =
      problem.field != "source" && absl::StartsWith(problem.message, problem.field);
  return Refuse(is_flag ? "--" : "", problem.message);
}

}  // namespace

absl::StatusOr<FixPlan> PlanFix(const FixOptions& options) {
  FixPlan plan;
  RETURN_IF_ERROR(PlanSource(options, plan));
  RETURN_IF_ERROR(CheckDestinations(options, plan));
  RETURN_IF_ERROR(PlanRun(options, plan.request));
  const std::vector<FieldProblem> problems = FindProblems(plan.request);
  if (!problems.empty()) return InTermsOfFlags(problems.front());
  return plan;
}

}  // namespace fixrunner
