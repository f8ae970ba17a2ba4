#include "orchestrator/engines/toolbox.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "common/relative_path.h"
#include "common/status.h"
#include "common/text.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/engines/briefing.h"
#include "orchestrator/engines/nearest_match.h"
#include "orchestrator/engines/test_output.h"
#include "orchestrator/trees/tree_paths.h"
#include "orchestrator/verdict/judge.h"
#include "orchestrator/verdict/wording.h"

namespace fixrunner::orchestrator {
namespace {

using Json = nlohmann::json;

constexpr int64_t kLargestFile = int64_t{8} << 20;
// Of a command's output, before its noise is taken out.
constexpr size_t kMostOutputBytes = size_t{4} << 20;

int64_t Occurrences(absl::string_view text, absl::string_view piece) {
  int64_t count = 0;
  for (size_t at = text.find(piece); at != text.npos; at = text.find(piece, at + 1)) ++count;
  return count;
}

// Models write LF, whatever the file has.
std::string WithLineEndsOf(absl::string_view file, std::string text) {
  const int64_t line_ends = std::ranges::count(file, '\n');
  if (line_ends == 0 || Occurrences(file, "\r\n") < line_ends) return text;
  return absl::StrReplaceAll(text, {{"\r\n", "\r\n"}, {"\n", "\r\n"}});
}

int64_t LineAt(absl::string_view text, size_t offset) {
  return 1 + std::ranges::count(text.substr(0, offset), '\n');
}

// Why `old` does not say where to edit, as the model is told it. Empty if it does.
std::string ProblemWithOld(const std::string& path, absl::string_view text, absl::string_view old,
                           size_t bytes) {
  const int64_t count = Occurrences(text, old);
  if (count == 1) return "";
  if (count > 1) {
    const size_t first = text.find(old);
    return absl::StrCat("Error: `old` is in ", Quoted(path), " ", count, " times, first at lines ",
                        LineAt(text, first), " and ", LineAt(text, text.find(old, first + 1)),
                        "; add the lines around it.");
  }
  const std::string problem = absl::StrCat("Error: `old` is not in ", Quoted(path));
  const absl::string_view nearest = NearestMatch(text, old);
  if (nearest.empty()) return problem + ", nor is anything like it; read the file again.";
  return absl::StrCat(problem, ". The nearest match is at line ",
                      LineAt(text, OffsetOf(nearest, text)), ":\n", Clipped(nearest, bytes));
}

}  // namespace

absl::StatusOr<int64_t> IntegerArgument(const Json& arguments, const char* name,
                                        int64_t otherwise) {
  const auto found = arguments.find(name);
  if (found == arguments.end() || found->is_null()) return otherwise;
  if (!found->is_number_integer()) return Invalid("`", name, "` must be an integer");
  return found->get<int64_t>();
}

absl::StatusOr<Json> ArgumentsOf(const ToolUse& call) {
  Json arguments = Json::parse(call.arguments, nullptr, /*allow_exceptions=*/false);
  if (!arguments.is_object()) {
    return Invalid("nothing was run, since the arguments are not one whole JSON object: ",
                   Quoted(call.arguments));
  }
  return arguments;
}

absl::StatusOr<std::string> TextArgument(const Json& arguments, const char* name) {
  const auto found = arguments.find(name);
  if (found != arguments.end() && found->is_string()) return found->get<std::string>();
  return Invalid("the argument `", name, "` is needed, as a string");
}

absl::StatusOr<std::string> PartOfFile(const std::string& path, const File& file,
                                       const Json& arguments, size_t bytes) {
  ASSIGN_OR_RETURN(const int64_t first_line, IntegerArgument(arguments, "line", 1));
  ASSIGN_OR_RETURN(int64_t end, IntegerArgument(arguments, "end", 0));
  if (end > 0 && end < first_line) return Invalid("`end` is a line's number, and not below `line`");
  if (file.content().empty()) return "[The file is empty.]";
  if (absl::StrContains(file.content(), '\0')) return Invalid(Quoted(path), " is not text");
  const std::vector<absl::string_view> lines =
      absl::StrSplit(absl::StripSuffix(file.content(), "\n"), '\n');
  if (first_line > std::ssize(lines)) {
    return Invalid(Quoted(path), " has only ", Counted(std::ssize(lines), "line"));
  }
  const int64_t first = std::max<int64_t>(first_line, 1);
  if (end <= 0 || end > std::ssize(lines)) end = std::ssize(lines);
  int64_t last = first;
  std::string text = Clipped(lines[first - 1], bytes) + "\n";
  for (; last < end && text.size() + lines[last].size() < bytes; ++last) {
    absl::StrAppend(&text, lines[last], "\n");
  }
  if (last == std::ssize(lines)) return text;
  absl::StrAppend(&text, "[Lines ", first, " to ", last, " of ", lines.size());
  return last == end ? text + ".]"
                     : absl::StrCat(text, ". For more, read with line=", last + 1, ".]");
}

absl::StatusOr<CallResult> AnswerTo(const ToolUse& call, absl::StatusOr<CallResult> result) {
  if (absl::IsInvalidArgument(result.status())) {
    result = CallResult{.text = absl::StrCat("Error: ", result.status().message(), "."),
                        .is_error = true};
  }
  RETURN_IF_ERROR(result.status());
  return CallResult{call.id, ToValidUtf8(result->text), result->is_error};
}

absl::StatusOr<ShellCall> CallShell(Workspace& workspace, const std::string& command,
                                    int timeout_seconds, size_t bytes) {
  CappedLog log(kMostOutputBytes);
  v1::Exit exit;
  // An image may have no bash.
  for (const char* shell : {"bash", "sh"}) {
    ASSIGN_OR_RETURN(
        exit, workspace.Execute(
                  {.argv = ArgvOf({shell, "-c", command}), .timeout_seconds = timeout_seconds},
                  [&](v1::Stream, absl::string_view data) { log.Append(data); }));
    if (exit.outcome() != v1::OUTCOME_NOT_STARTED) break;
  }
  std::string output = CommandOutput(log.Text(), bytes);
  if (!output.empty() && output.back() != '\n') output += '\n';
  return ShellCall{{.text = absl::StrCat(output, "[The command ", DescribeExit(exit), ".]"),
                    .is_error = !Succeeded(exit)},
                   exit.left_processes()};
}

absl::StatusOr<CallResult> Toolbox::Call(const ToolUse& call, int timeout_seconds) {
  return AnswerTo(call, Dispatch(call, timeout_seconds));
}

absl::StatusOr<CallResult> Toolbox::Dispatch(const ToolUse& call, int timeout_seconds) {
  if (!IsAmong(call.name, "bash test read edit write")) {
    return Invalid("there is no tool ", Quoted(call.name),
                   ", only bash, test, read, edit and write");
  }
  ASSIGN_OR_RETURN(const Json arguments, ArgumentsOf(call));
  if (call.name == "bash") {
    ASSIGN_OR_RETURN(const std::string command, TextArgument(arguments, "command"));
    ASSIGN_OR_RETURN(ShellCall ended,
                     CallShell(workspace_.workspace(), command, timeout_seconds, result_bytes_));
    return std::move(ended.result);
  }
  if (call.name == "test") {
    if (arguments.value("name", Json()).is_null()) return Test("", timeout_seconds);
    ASSIGN_OR_RETURN(const std::string name, TextArgument(arguments, "name"));
    return Test(name, timeout_seconds);
  }
  ASSIGN_OR_RETURN(const std::string given_path, TextArgument(arguments, "path"));
  ASSIGN_OR_RETURN(const std::string path, InRepository(given_path));
  CallResult result;
  if (call.name == "read") {
    ASSIGN_OR_RETURN(const File file, Load(path));
    ASSIGN_OR_RETURN(result.text, PartOfFile(path, file, arguments, result_bytes_));
  } else if (call.name == "edit") {
    ASSIGN_OR_RETURN(std::string old_text, TextArgument(arguments, "old"));
    ASSIGN_OR_RETURN(std::string new_text, TextArgument(arguments, "new"));
    return Edit(path, std::move(old_text), std::move(new_text));
  } else {
    ASSIGN_OR_RETURN(std::string content, TextArgument(arguments, "content"));
    ASSIGN_OR_RETURN(result.text, Write(path, std::move(content)));
  }
  return result;
}

absl::StatusOr<CallResult> Toolbox::Test(absl::string_view name, int timeout_seconds) {
  ASSIGN_OR_RETURN(const Proposal current, workspace_.Harvest());
  if (current.rejected) return CallResult{.text = current.summary, .is_error = true};
  absl::ConsumePrefix(&name, workspace_.workspace().info().repo_path() + "/");
  ASSIGN_OR_RETURN(const Feedback result,
                   context_.run_tests(current.change, std::string(name), timeout_seconds));
  return CallResult{.text = DescribeTests(result, result_bytes_),
                    .is_error = !result.failures.empty() || !result.output.empty()};
}

absl::StatusOr<CallResult> Toolbox::Edit(const std::string& path, std::string old_text,
                                         std::string new_text) {
  if (old_text.empty()) return Invalid("`old` is empty; to make a new file, use write");
  ASSIGN_OR_RETURN(const File file, Load(path));
  old_text = WithLineEndsOf(file.content(), std::move(old_text));
  const std::string problem = ProblemWithOld(path, file.content(), old_text, result_bytes_);
  if (!problem.empty()) return CallResult{.text = problem, .is_error = true};
  std::string content(file.content());
  content.replace(content.find(old_text), old_text.size(),
                  WithLineEndsOf(file.content(), std::move(new_text)));
  ASSIGN_OR_RETURN(std::string text, Store(path, File(std::move(content), file.kind())));
  return CallResult{.text = std::move(text)};
}

absl::StatusOr<std::string> Toolbox::Write(const std::string& path, std::string content) {
  if (const std::optional<std::string> above = FileAbove(context_.source, path)) {
    return Invalid(Quoted(*above), " is not a folder");
  }
  ASSIGN_OR_RETURN(const std::optional<File> old, Find(path));
  if (!old) return Store(path, File(std::move(content)));
  return Store(path, File(WithLineEndsOf(old->content(), std::move(content)), old->kind()));
}

absl::StatusOr<std::string> Toolbox::InRepository(absl::string_view path) const {
  absl::ConsumePrefix(&path, workspace_.workspace().info().repo_path() + "/");
  std::string normal = std::filesystem::path(std::string(path)).lexically_normal();
  if (normal == "." || absl::EndsWith(normal, "/")) {
    return Invalid(Quoted(path), " is a folder; list it with bash");
  }
  RETURN_IF_ERROR(CheckRelativePath(normal));
  return normal;
}

absl::StatusOr<std::optional<File>> Toolbox::Find(const std::string& path) {
  const absl::StatusOr<Tree> files = workspace_.workspace().Read(v1::AREA_REPO, path, kLargestFile);
  if (absl::IsOutOfRange(files.status())) {
    return Invalid(Quoted(path), " is a folder or a very large file; use bash");
  }
  RETURN_IF_ERROR(files.status());
  if (const File* file = FindFile(*files, path)) return *file;
  if (!files->empty()) return Invalid(Quoted(path), " is a folder; list it with bash");
  const File* original = FindFile(context_.source, path);
  if (original != nullptr && original->kind() == v1::FILE_KIND_SYMLINK) {
    return Invalid(Quoted(path), " is a symlink to ", Quoted(original->content()));
  }
  return std::nullopt;
}

absl::StatusOr<File> Toolbox::Load(const std::string& path) {
  ASSIGN_OR_RETURN(std::optional<File> file, Find(path));
  if (!file) return Invalid("there is no file ", Quoted(path));
  return *std::move(file);
}

absl::StatusOr<std::string> Toolbox::Store(const std::string& path, File file) {
  if (IsLeftOutOfSources(path)) return Invalid(Quoted(path), " can be no part of a fix");
  RETURN_IF_ERROR(workspace_.Write({{path, std::move(file)}}));
  return absl::StrCat("Wrote ", path, ".",
                      context_.phase == EnginePhase::kRepair && context_.is_protected(path)
                          ? " It is protected, so this edit will be thrown away before the test."
                          : "");
}

}  // namespace fixrunner::orchestrator
