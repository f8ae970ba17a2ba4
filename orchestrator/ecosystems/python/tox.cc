// Reads tox's settings, as tox.ini or as TOML.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/python/manifests.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// Whether a condition such as `tests` or `!lint-py3` holds for a plain run of the tests.
bool HoldsForPlainTests(absl::string_view condition) {
  for (const absl::string_view alternative : absl::StrSplit(condition, ',')) {
    const std::vector<absl::string_view> factors = absl::StrSplit(alternative, '-');
    const auto holds = [](absl::string_view factor) {
      const bool is_negated = absl::ConsumePrefix(&factor, "!");
      return is_negated != IsAmong(factor, "test tests unit py py3 linux");
    };
    if (std::ranges::all_of(factors, holds)) return true;
  }
  return false;
}

// Empty if it needs more of tox than the defaults that it states.
std::string WithToxDefaults(absl::string_view written) {
  static const LazyRE2 kDefault = {R"(\{(?:posargs:?|env:\w+:)([^{}]*)\})"};
  static const LazyRE2 kUnknownOption = {R"(\s--[\w-]+=\S*\{\S*)"};
  std::string line = absl::StrReplaceAll(
      written,
      {{"{toxinidir}/", ""}, {"{tox_root}/", ""}, {"{envpython}", "python"}, {"{/}", "/"}});
  RE2::GlobalReplace(&line, *kDefault, R"(\1)");
  RE2::GlobalReplace(&line, *kUnknownOption, "");
  return absl::StrContains(line, '{') ? "" : line;
}

Words ToxLines(absl::string_view ini, absl::string_view key,
               absl::string_view section = "testenv") {
  static const LazyRE2 kConditional = {R"(^([\w!{},.-]+):\s+(.*))"};
  static const LazyRE2 kReference = {R"(^\{\[([^\]]+)\](\w+)\}$)"};
  Words lines;
  for (const std::string& written : IniLines(ini, section, key)) {
    const std::optional<Captures> conditional = FirstMatch(written, *kConditional);
    if (conditional && !HoldsForPlainTests((*conditional)[1])) continue;
    const absl::string_view line = conditional ? (*conditional)[2] : written;
    const std::optional<Captures> other = FirstMatch(line, *kReference);
    if (other && section == "testenv" && (*other)[1] != section) {
      std::ranges::move(ToxLines(ini, (*other)[2], (*other)[1]), std::back_inserter(lines));
    } else if (std::string plain = WithToxDefaults(line); !plain.empty()) {
      lines.push_back(std::move(plain));
    }
  }
  return lines;
}

Words ToxNames(absl::string_view ini, absl::string_view key) {
  Words names;
  for (const std::string& line : ToxLines(ini, key)) {
    const Words more = absl::StrSplit(line, absl::ByAnyChar(", "), absl::SkipEmpty());
    names.insert(names.end(), more.begin(), more.end());
  }
  return names;
}

ToxEnvironment ReadToxIni(absl::string_view ini) {
  static const LazyRE2 kDjango = {R"(^DJANGO_SETTINGS_MODULE\s*=\s*([\w.]+)$)"};
  ToxEnvironment tox{.deps = ToxLines(ini, "deps"),
                     .extras = ToxNames(ini, "extras"),
                     .groups = ToxNames(ini, "dependency_groups")};
  if (IniLines(ini, "testenv", "changedir").empty() &&
      IniLines(ini, "testenv", "change_dir").empty()) {
    for (const std::string& line : ToxLines(ini, "commands")) {
      tox.commands.push_back(absl::StrSplit(line, absl::ByAnyChar(" \t\"'"), absl::SkipEmpty()));
    }
  }
  for (const char* key : {"setenv", "set_env"}) {
    for (const std::string& line : ToxLines(ini, key)) {
      RE2::PartialMatch(line, *kDjango, &tox.django_settings);
    }
  }
  return tox;
}

ToxEnvironment ReadToxTable(TomlView base) {
  ToxEnvironment tox{
      .extras = StringsOf(base["extras"]),
      .groups = StringsOf(base["dependency_groups"]),
      .django_settings = base["set_env"]["DJANGO_SETTINGS_MODULE"].value_or(std::string())};
  for (const std::string& dep : StringsOf(base["deps"])) tox.deps.push_back(WithToxDefaults(dep));
  for (size_t i = 0; !base["change_dir"] && base["commands"][i]; ++i) {
    Words& command = tox.commands.emplace_back();
    for (size_t j = 0; const TomlView word = base["commands"][i][j]; ++j) {
      std::ranges::move(StringsOf(word["default"]), std::back_inserter(command));
      command.push_back(WithToxDefaults(word.value_or(std::string())));
    }
    std::erase(command, "");
  }
  return tox;
}

}  // namespace

ToxEnvironment ReadTox(const Tree& tree, const toml::table& pyproject) {
  const TomlView table = pyproject["tool"]["tox"];
  const std::string legacy = table["legacy_tox_ini"].value_or(std::string());
  for (const absl::string_view ini :
       {TextOf(tree, "tox.ini"), TextOf(tree, "setup.cfg"), absl::string_view(legacy)}) {
    if (absl::StrContains(ini, "[testenv]")) return ReadToxIni(ini);
  }
  const toml::table own = ReadPythonToml(tree, "tox.toml");
  return ReadToxTable(table ? table["env_run_base"] : own["env_run_base"]);
}

}  // namespace fixrunner::orchestrator
