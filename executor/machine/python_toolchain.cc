#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "executor/machine/host_files.h"
#include "executor/machine/toml_file.h"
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

// uv's own settings, as the variables that stand for them. The install gives it pip's too.
void ReadUvSettings(const Account& account, Registries& registries) {
  const toml::table file =
      ReadToml(account.Folder("UV_CONFIG_FILE", account.config() / "uv/uv.toml"));
  KeyValues values = {{"UV_DEFAULT_INDEX", file["index-url"].value_or("")}};
  for (size_t i = 0; const auto index = file["index"][i]; ++i) {
    if (index["explicit"].value_or(false)) continue;
    const std::string url = index["url"].value_or("");
    if (index["default"].value_or(false)) {
      values["UV_DEFAULT_INDEX"] = url;
    } else {
      absl::StrAppend(&values["UV_INDEX"], " ", url);
    }
  }
  if (!account.Variable({"UV_INDEX_URL"}).empty()) values.erase("UV_DEFAULT_INDEX");
  for (const std::string name :
       {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS"}) {
    const std::string given = account.Variable({name});
    const char* separator = name == "UV_FIND_LINKS" ? "," : " ";
    std::vector<std::string> items =
        absl::StrSplit(given.empty() ? values[name] : given, separator, absl::SkipEmpty());
    for (std::string& item : items) {
      // An index may be given as `name=URL`.
      const size_t start = item.substr(0, item.find(':')).find('=') + 1;
      item = item.substr(0, start) + registries.Admit("uv", item.substr(start));
    }
    if (!items.empty()) registries.online_environment[name] = absl::StrJoin(items, separator);
  }
  for (const char* name : {"UV_INDEX_STRATEGY", "UV_INSECURE_HOST", "UV_NATIVE_TLS",
                           "UV_SYSTEM_CERTS", "UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES"}) {
    const std::string value = account.Variable({name});
    if (!value.empty()) registries.online_environment[name] = value;
  }
  registries.caches.push_back({.name = "uv",
                               .folder = account.Folder("UV_CACHE_DIR", account.cache() / "uv"),
                               .variable = "UV_CACHE_DIR"});
}

void ReadPythonSettings(const Account& account, const Toolchains& toolchains,
                        Registries& registries) {
  ReadPipSettings(account, toolchains, registries);
  ReadUvSettings(account, registries);
}

// With no virtual environment, commands see what the machine's Python has.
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
                          {"PIP_NO_INPUT", "1"},
                          {"UV_PYTHON_DOWNLOADS", "never"}},
          .offline_environment = {{"PIP_RETRIES", "0"}, {"UV_HTTP_RETRIES", "0"}},
          .location_variables = {"REQUESTS_CA_BUNDLE"},
          .version_queries = {{"Python", {"python3", "--version"}, "Python projects"},
                              {"pip", {"python3", "-m", "pip", "--version"}, "Python projects"}},
          .watched_paths = PythonPackageFolders,
          .read_settings = ReadPythonSettings,
          .adjust_environment = KeepPipInHome};
}

}  // namespace fixrunner::executor
