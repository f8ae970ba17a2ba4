#include "executor/machine/diagnosis.h"

#include <algorithm>
#include <future>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/rules/toolchain_names.h"
#include "common/files.h"
#include "common/subprocess.h"
#include "common/text.h"
#include "executor/machine/host_files.h"
#include "executor/machine/toolchain_table.h"
#include "executor/proxy/route.h"
#include "fixrunner/v1/workspace.pb.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;
using v1::Finding;

Finding Found(const std::string& topic, absl::string_view detail, absl::string_view remedy = "") {
  Finding finding;
  finding.set_topic(topic);
  finding.set_level(remedy.empty() ? Finding::LEVEL_OK : Finding::LEVEL_WARNING);
  finding.set_detail(ToValidUtf8(detail));
  finding.set_remedy(ToValidUtf8(remedy));
  return finding;
}

std::string FirstLine(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  return std::string(text.substr(0, text.find('\n')));
}

// Runs it as a command would be run, less the sandbox: with an empty HOME and no network.
Finding Ask(const VersionQuery& query, const Machine& machine, const Toolchains& toolchains) {
  const std::string& name = query.argv[0];
  const auto folder = std::ranges::find_if(
      toolchains.search_path(), [&](const fs::path& entry) { return IsProgram(entry / name); });
  const std::string install =
      absl::StrCat("Install ", query.topic, " to run ", query.needed_by, ".");
  if (folder == toolchains.search_path().end()) {
    return Found(query.topic, absl::StrCat(name, " is not on PATH"), install);
  }
  const fs::path program = *folder / name;
  if (!machine.Finds(name, /*sandboxed=*/true)) {
    return Found(query.topic, absl::StrCat(program.native(), " is not in the sandbox"),
                 "Add its installation to LOCAL_READ_ONLY_PATHS.");
  }
  const absl::StatusOr<TempFolder> home = TempFolder::Create("/tmp");
  if (!home.ok()) return Found(query.topic, home.status().message(), "Make room in /tmp.");
  ToolCall call{.argv = query.argv, .directory = home->path(), .timeout = absl::Seconds(20)};
  call.argv[0] = program;
  call.environment =
      machine.Plan({.repo = home->path(), .home = home->path(), .sandboxed = false}).environment;
  const absl::StatusOr<ToolResult> result = RunTool(call);
  if (result.ok() && result->exit_code == 0) return Found(query.topic, FirstLine(result->out));
  return Found(query.topic,
               absl::StrCat(absl::StrJoin(call.argv, " "), " failed: ",
                            result.ok() ? FirstLine(result->err) : result.status().message()),
               install);
}

}  // namespace

std::vector<Finding> DiagnoseToolchains(const Machine& machine, const Toolchains& toolchains,
                                        bool can_fetch) {
  std::vector<std::future<Finding>> answers;
  for (const ToolchainRow& row : ToolchainTable()) {
    for (const VersionQuery& query : row.version_queries) {
      const std::string& program = query.argv[0];
      const bool is_missing = toolchains.PathOf(program).empty();
      if (can_fetch && is_missing && !ToolchainOfProgram(program).empty()) continue;
      answers.push_back(std::async([&] { return Ask(query, machine, toolchains); }));
    }
  }
  std::vector<Finding> findings;
  for (std::future<Finding>& answer : answers) findings.push_back(answer.get());
  return findings;
}

std::vector<Finding> DiagnoseRegistries(const Registries& registries) {
  std::set<std::string> hosts;
  for (const HostPort& host : registries.hosts) hosts.insert(host.ToString());
  std::vector<Finding> findings = {Found(
      "registries", hosts.empty() ? "the package managers' defaults" : absl::StrJoin(hosts, ", "))};
  if (!registries.withheld.empty()) {
    findings.push_back(
        Found("registries",
              absl::StrCat("installs do not get the credentials in the settings of ",
                           absl::StrJoin(registries.withheld, ", ")),
              "For packages that need them, name the registry and its login in REGISTRY_LOGINS."));
  }
  for (const fs::path& path : registries.paths) {
    if (Exists(path) || path.native().find(':') != std::string::npos) continue;
    findings.push_back(Found(
        "registries",
        absl::StrCat("a package manager's settings name ", path.native(), ", which is missing"),
        "Correct or remove that setting."));
  }
  const auto is_usable = [](const std::string& url) { return url.empty() || ParseUpstream(url); };
  if (!is_usable(registries.upstream.http) || !is_usable(registries.upstream.https)) {
    findings.push_back(Found("proxy", "installs can pass only through an http:// proxy",
                             "Set HTTP_PROXY and HTTPS_PROXY to http://host:port."));
  }
  return findings;
}

std::vector<Finding> DiagnoseReadOnlyPaths(const std::vector<std::string>& paths) {
  std::vector<Finding> findings;
  for (const std::string& path : paths) {
    if (path.starts_with('/') && Exists(path)) continue;
    findings.push_back(Found("paths", absl::StrCat("LOCAL_READ_ONLY_PATHS has ", Quoted(path)),
                             "Give the absolute path of a file or folder that exists."));
  }
  return findings;
}

}  // namespace fixrunner::executor
