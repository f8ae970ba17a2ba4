#include "cli/mcp/check_tool.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/lenient_json.h"
#include "common/spawn.h"
#include "common/status.h"
#include "common/text.h"

namespace fixrunner::cli {
namespace {

using nlohmann::json;

// Some clients give up on a call that is silent for long.
constexpr int kHeartbeatMs = 10'000;
constexpr size_t kEntriesListed = 20;
constexpr size_t kMaxErrorBytes = 4000;

bool IsWord(const json& value) {
  return value.is_string() && !absl::StrContains(value.get_ref<const std::string&>(), '\0');
}

bool HasType(const json& value, const std::string& type) {
  if (type == "array") return value.is_array() && std::all_of(value.begin(), value.end(), IsWord);
  if (type == "string") return IsWord(value);
  return type == "boolean" ? value.is_boolean() : value.is_number_integer();
}

void AddFlags(const std::string& name, const json& value, std::vector<std::string>& flags) {
  if (name == "patch") {
    flags.emplace_back("--patch=-");
  } else if (name == "requireProof") {
    if (value == true) flags.emplace_back("--require-proof");
  } else {
    // A single value iterates as itself.
    for (const json& each : value) {
      flags.push_back(absl::StrCat("--", name == "targets" ? "target" : name, "=",
                                   each.is_string() ? each.get<std::string>() : each.dump()));
    }
  }
}

// Only types are checked here; the command checks the values.
absl::StatusOr<std::vector<std::string>> FlagsOf(const json& arguments) {
  if (!arguments.is_object() && !arguments.is_null()) return Invalid("arguments must be an object");
  std::vector<std::string> flags;
  for (const auto& [name, value] : arguments.items()) {
    const json& schema = lenient::At(CheckTool()["inputSchema"]["properties"], name.c_str());
    if (schema.is_null()) return Invalid("check has no argument ", Quoted(name));
    // Models often fill in what they mean to leave out.
    if (value.is_null() || (value == "" && name != "install" && name != "build")) continue;
    const std::string& type = lenient::TextAt(schema, "type");
    if (!HasType(value, type))
      return Invalid(name, " must be of type ", type, type == "array" ? " of strings" : "");
    if (name != "source") AddFlags(name, value, flags);
  }
  const std::string& source = lenient::TextAt(arguments, "source");
  flags.insert(flags.end(), {"--", source.empty() ? "." : source});
  return flags;
}

// Passes on each line of the command's stderr, and gives all of it.
std::string FollowSteps(int pipe, const std::function<void(const std::string&)>& on_progress) {
  std::string all;
  std::string step = "starting";
  size_t told = 0;
  std::array<char, 4096> buffer;
  for (pollfd readable{pipe, POLLIN};;) {
    if (poll(&readable, 1, kHeartbeatMs) <= 0) {
      on_progress(step);
      continue;
    }
    const ssize_t size = read(pipe, buffer.data(), buffer.size());
    if (size <= 0) return all;
    all.append(buffer.data(), size);
    for (size_t end = 0; (end = all.find('\n', told)) != all.npos; told = end + 1) {
      std::string line = all.substr(told, end - told);
      absl::RemoveExtraAsciiWhitespace(&line);
      if (!line.empty()) on_progress(step = line);
    }
  }
}

struct Checked {
  json run;
  std::string report;
};

absl::StatusOr<Checked> RunCheck(const json& arguments, const GlobalOptions& global,
                                 const std::function<void(const std::string&)>& on_progress,
                                 const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const std::vector<std::string> flags, FlagsOf(arguments));
  std::vector<std::string> argv = {ProgramFolder() / "fixrunner", "check", "--json",
                                   "--markdown=/proc/self/fd/3"};
  if (global.server) argv.push_back("--server=" + *global.server);
  if (global.env_file) argv.push_back("--env-file=" + *global.env_file);
  argv.insert(argv.end(), flags.begin(), flags.end());
  KeyValues environment = CurrentEnvironment();
  environment.erase("GITHUB_ACTIONS");
  for (const auto& [key, value] : global.setting_flags) environment[key] = value;

  // Its stdin, stdout and stderr, and the report.
  std::array<UniqueFd, 4> files;
  for (const int number : {0, 1, 3}) {
    files[number].Reset(memfd_create("check", MFD_CLOEXEC));
    if (!files[number].valid()) return ErrnoError("memfd_create");
  }
  std::array<int, 2> ends;
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return ErrnoError("pipe");
  const UniqueFd steps(ends[0]);
  files[2].Reset(ends[1]);
  RETURN_IF_ERROR(WriteAll(files[0].get(), lenient::TextAt(arguments, "patch")));
  lseek(files[0].get(), 0, SEEK_SET);

  ASSIGN_OR_RETURN(const pid_t pid, Spawn(argv, files, environment));
  files[2].Reset();
  std::string said;
  {
    const std::stop_callback cancel(stop, [pid] { kill(pid, SIGTERM); });
    said = FollowSteps(steps.get(), on_progress);
  }
  TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));

  lseek(files[1].get(), 0, SEEK_SET);
  ASSIGN_OR_RETURN(const std::string printed, ReadAll(files[1].get()));
  Checked checked{.run = lenient::ParseObject(printed)};
  if (checked.run.is_null()) {
    return absl::UnknownError(said.empty() ? "the check ended without a result"
                                           : Shortened(said, kMaxErrorBytes));
  }
  ASSIGN_OR_RETURN(checked.report, ReadAll(files[3].get()));
  return checked;
}

std::string NextStep(const json& run) {
  static constexpr std::pair<const char*, const char*> kByVerdict[] = {
      {"fixed", "The tests prove the change."},
      {"unproven",
       "If this is a bug fix or a feature, add a test that fails without it, and check again. If "
       "it is meant to change no behaviour, nothing more is needed."},
      {"regressed",
       "Change the code so that the tests which passed before pass again, and check again. Do not "
       "delete, skip or weaken them."},
      {"not_fixed", "Make the failing tests pass, and check again."},
      {"tampered",
       "Take out whatever silences the tests or writes to their files, and check again."},
      {"flaky", "Make the unsteady tests deterministic, and check again."},
      {"no_patch",
       "There is no change to judge. See that `source` and `base` are the ones you mean."},
      {"patch_rejected",
       "Give a unified diff that applies to the folder as it is, or edit the files and leave "
       "`patch` out."},
      {"install_failed",
       "Mend what the install's output shows, or give `install`, and check again."},
      {"build_failed", "Mend what the build's output shows, and check again."}};
  static constexpr std::pair<const char*, const char*> kByEvidence[] = {
      {"suspicious",
       " Make sure that the suspicious lines serve every input, and not only the tests'."},
      {"untested", " Add a test for each untested hunk, or take the hunk out if it is not needed."},
      {"vacuous", " If a vacuous test is meant to show the change, make it fail without it."},
      {"rewritten", " Tell the user which behaviour the rewritten tests changed."}};
  std::string next = "This says nothing about the change. Tell the user that it was not checked.";
  for (const auto& [verdict, advice] : kByVerdict) {
    if (lenient::TextAt(run, "verdict") == verdict) next = advice;
  }
  if (lenient::TextAt(run, "verdict") != "fixed") return next;
  for (const auto& [list, advice] : kByEvidence) {
    if (!lenient::ListAt(lenient::At(run, "evidence"), list).empty()) next += advice;
  }
  return next;
}

// The part of the run that is worth a model's context.
json Digest(const Checked& checked) {
  json digest = {
      {"next", NextStep(checked.run)}, {"report", checked.report}, {"omitted", json::object()}};
  for (const char* key : {"id", "status", "verdict", "message", "check", "evidence", "warnings"}) {
    digest[key] = lenient::At(checked.run, key);
  }
  json& evidence = digest["evidence"];
  if (evidence.is_null()) return digest;
  evidence.erase("hunks");
  for (const auto& [key, list] : evidence.items()) {
    if (!list.is_array() || list.size() <= kEntriesListed) continue;
    digest["omitted"][key] = list.size() - kEntriesListed;
    list.erase(list.begin() + kEntriesListed, list.end());
  }
  return digest;
}

json TextContent(absl::string_view text) {
  return json::array({{{"type", "text"}, {"text", std::string(text)}}});
}

}  // namespace

json ToolError(absl::string_view message) {
  return {{"content", TextContent(message)}, {"isError", true}};
}

json CallCheckTool(const json& arguments, const GlobalOptions& global,
                   const std::function<void(const std::string&)>& on_progress,
                   const std::stop_token& stop) {
  const absl::StatusOr<Checked> checked = RunCheck(arguments, global, on_progress, stop);
  if (!checked.ok()) return ToolError(checked.status().message());
  const json digest = Digest(*checked);
  return {{"content",
           TextContent(absl::StrCat(checked->report, "\nNext: ", lenient::TextAt(digest, "next")))},
          {"structuredContent", digest},
          {"isError", digest["status"] == "error"}};
}

}  // namespace fixrunner::cli
