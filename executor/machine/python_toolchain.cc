#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "executor/machine/host_files.h"
#include "executor/machine/toolchain_table.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;

std::string OptionName(absl::string_view text) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(absl::StripAsciiWhitespace(text)), {{"_", "-"}});
}

// Adds to `sections`. An indented line goes on with the value before it.
void ReadIni(const fs::path& file, std::map<std::string, KeyValues>& sections) {
  std::string section;
  std::string* value = nullptr;
  size_t value_indent = 0;
  for (absl::string_view line : LinesOf(file)) {
    const size_t indent = line.find_first_not_of(" \t");
    line = absl::StripLeadingAsciiWhitespace(line);
    if (value != nullptr && indent > value_indent) {
      absl::StrAppend(value, " ", line);
    } else if (line.front() == '[') {
      section = std::string(line.substr(0, line.find(']')).substr(1));
      value = nullptr;
    } else if (const size_t sign = line.find_first_of("=:"); sign != absl::string_view::npos) {
      value = &sections[section][OptionName(line.substr(0, sign))];
      *value = std::string(absl::StripAsciiWhitespace(line.substr(sign + 1)));
      value_indent = indent;
    }
  }
}

// From the weakest to the strongest.
std::vector<fs::path> SettingsFiles(const Account& account, const Toolchains& toolchains) {
  const fs::path named = account.Variable({"PIP_CONFIG_FILE"});
  if (named == "/dev/null") return {};
  std::vector<fs::path> files = {"/etc/xdg/pip/pip.conf", "/etc/pip.conf"};
  if (!Exists(named)) {
    files.push_back(account.home() / ".pip/pip.conf");
    files.push_back(account.config() / "pip/pip.conf");
  }
  const fs::path python = toolchains.PrefixOf("python3");
  if (!python.empty()) files.push_back(python / "pip.conf");
  files.push_back(named);
  return files;
}

KeyValues ReadPipLayers(const Account& account, const Toolchains& toolchains) {
  KeyValues values;
  for (const auto& [name, value] : account.environment()) {
    if (name.starts_with("PIP_") && !value.empty()) values[OptionName(name.substr(4))] = value;
  }
  std::map<std::string, KeyValues> sections;
  for (const fs::path& file : SettingsFiles(account, toolchains)) ReadIni(file, sections);
  values.merge(sections["install"]);
  values.merge(sections["global"]);
  return values;
}

void ReadPipSettings(const Account& account, const Toolchains& toolchains, Registries& registries) {
  KeyValues values = ReadPipLayers(account, toolchains);
  std::string options;
  for (const auto& [key, value] : values) {
    std::vector<std::string> items;
    if (key == "index-url" || key == "extra-index-url" || key == "find-links") {
      items = absl::StrSplit(value, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
      for (std::string& item : items) item = registries.Admit("pip", account.Expand(item).native());
    } else if (key == "cert") {
      items = {registries.Admit("pip", account.Expand(value).native())};
    } else if (key == "trusted-host" || key == "no-index" || key == "timeout" ||
               key == "default-timeout" || key == "retries") {
      items = absl::StrSplit(value, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
    } else if (key == "client-cert") {
      registries.withheld.insert("pip");
    }
    if (!items.empty()) absl::StrAppend(&options, key, " = ", absl::StrJoin(items, " "), "\n");
  }
  if (!options.empty()) registries.home_files[".config/pip/pip.conf"] = "[global]\n" + options;

  const std::string& cache = values["cache-dir"];
  registries.caches.push_back(
      {.name = "pip",
       .folder = cache.empty() ? account.cache() / "pip" : account.Expand(cache),
       .variable = "PIP_CACHE_DIR"});
  OfferUpstream(values["proxy"], "", registries);
}

// pip leaves out of a workspace what the machine's Python already has.
std::vector<fs::path> PythonPackageFolders(const Toolchains& toolchains) {
  std::vector<fs::path> folders;
  const fs::path python = toolchains.PrefixOf("python3");
  for (const fs::path& prefix : {python, python / "local"}) {
    if (!prefix.is_absolute()) continue;
    for (const fs::path& library : EntriesOf(prefix / "lib", "python3")) {
      folders.push_back(library / "site-packages");
      folders.push_back(library / "dist-packages");
    }
  }
  return folders;
}

// In a sandbox, pip chooses HOME by itself, since it cannot write to the machine's Python.
void KeepPipInHome(const CommandSite& site, KeyValues& environment) {
  if (!site.sandboxed) environment.emplace("PIP_USER", "1");
}

}  // namespace

ToolchainRow PythonToolchain() {
  return {.programs = {"python", "python3", "pip", "pip3", "uv", "poetry"},
          .prefix_signs = {"lib/python*", "lib/pypy*", "conda-meta"},
          .prefix_settings = {"pip.conf", ".condarc"},
          .environment = {{"PIP_BREAK_SYSTEM_PACKAGES", "1"},
                          {"PIP_DISABLE_PIP_VERSION_CHECK", "1"},
                          {"PIP_ROOT_USER_ACTION", "ignore"},
                          {"PIP_NO_INPUT", "1"}},
          .offline_environment = {{"PIP_RETRIES", "0"}},
          .location_variables = {"REQUESTS_CA_BUNDLE", "UV_DEFAULT_INDEX", "UV_INDEX_URL"},
          .version_queries = {{"Python", {"python3", "--version"}, "Python projects"},
                              {"pip", {"python3", "-m", "pip", "--version"}, "Python projects"}},
          .watched_paths = PythonPackageFolders,
          .read_settings = ReadPipSettings,
          .adjust_environment = KeepPipInHome};
}

}  // namespace fixrunner::executor
