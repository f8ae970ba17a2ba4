#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "executor/machine/host_files.h"
#include "executor/machine/toolchain_table.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

// Keeps the separators, since each has its own meaning.
std::string AdmitProxies(absl::string_view list, Registries& registries) {
  std::string result;
  while (true) {
    const size_t end = list.find_first_of(",|");
    const absl::string_view entry = absl::StripAsciiWhitespace(list.substr(0, end));
    const bool lacks_scheme = entry.find_first_of(".:") != absl::string_view::npos &&
                              !absl::StrContains(entry, ":/") && !absl::StartsWith(entry, "/");
    result += registries.Admit("Go", absl::StrCat(lacks_scheme ? "https://" : "", entry));
    if (end == absl::string_view::npos) return result;
    result += list[end];
    list.remove_prefix(end + 1);
  }
}

// `name+key`, and then perhaps a URL.
std::string AdmitSumDatabase(const std::string& setting, Registries& registries) {
  const size_t space = setting.rfind(' ');
  if (space == std::string::npos) return setting;
  return setting.substr(0, space + 1) + registries.Admit("Go", setting.substr(space + 1));
}

std::string GoProxyUrl(const fs::path& folder) {
  return "file://" + absl::StrReplaceAll(
                         folder.native(),
                         {{"%", "%25"}, {",", "%2C"}, {"|", "%7C"}, {"#", "%23"}, {"?", "%3F"}});
}

void ReadGoSettings(const Account& account, const Toolchains& toolchains, Registries& registries) {
  KeyValues values = AssignmentsOf(account.Folder("GOENV", account.config() / "go/env"));
  for (const auto& [name, value] : account.environment()) {
    if (name.starts_with("GO") && !value.empty()) values[name] = value;
  }
  if (const fs::path root = toolchains.PrefixOf("go"); !root.empty()) {
    values.merge(AssignmentsOf(root / "go.env"));
  }
  values["GOPROXY"] = AdmitProxies(values["GOPROXY"], registries);
  values["GOSUMDB"] = AdmitSumDatabase(values["GOSUMDB"], registries);

  // Modules are otherwise kept in read-only folders, which are slow to copy and to remove.
  std::string file = "GOFLAGS=-modcacherw\n";
  for (const char* name :
       {"GOPROXY", "GOSUMDB", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "GOTOOLCHAIN"}) {
    if (!values[name].empty()) absl::StrAppend(&file, name, "=", values[name], "\n");
  }
  registries.home_files[".config/go/env"] = file;

  // Only the go command knows its default, so no cache can be put before that.
  if (values["GOPROXY"].empty()) return;
  fs::path workspace = values["GOPATH"].substr(0, values["GOPATH"].find(':'));
  if (workspace.empty()) workspace = account.home() / "go";
  fs::path modules = values["GOMODCACHE"];
  if (modules.empty()) modules = workspace / "pkg/mod";
  // Go's download cache has the layout of a module proxy.
  const auto use = [proxies = values["GOPROXY"]](const fs::path& cache, CommandPlan& plan) {
    plan.environment["GOPROXY"] = absl::StrCat(GoProxyUrl(cache), ",", proxies);
  };
  registries.caches.push_back(
      {.name = "go", .folder = modules / "cache/download", .use_read_only = use});
}

}  // namespace

ToolchainRow GoToolchain() {
  return {.programs = {"go", "gofmt"},
          .prefix_signs = {"pkg/tool"},
          .offline_environment = {{"GOPROXY", "off"}},
          .version_queries = {{"Go", {"go", "version"}, "Go projects"}},
          .read_settings = ReadGoSettings};
}

}  // namespace fixrunner::executor
