// Gathers what a project's tests need, however it is declared.

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/python/manifests.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

// An installer would take a word that starts with a dash for an option.
void AddNew(const Words& more, Words& words) {
  for (const std::string& word : more) {
    if (!word.empty() && word[0] != '-' && std::ranges::count(words, word) == 0) {
      words.push_back(word);
    }
  }
}

class NeedsReader {
 public:
  NeedsReader(const Tree& tree, const toml::table& pyproject)
      : tree_(tree), pyproject_(pyproject), hatch_(ReadPythonToml(tree, "hatch.toml")) {}

  TestNeeds Read() && {
    AddTox();
    for (const std::string& name : kTestGroupNames) AddNamed(name);
    AddHatch("hatch-test");
    // These often bring linters and documentation tools too.
    if (IsEmpty() || (!MentionsPytest() && needs_.extras.empty())) {
      for (const std::string& name : kDevelopmentGroupNames) AddNamed(name);
      AddHatch("default");
    }
    AddExtrasOfWorkflows();
    if (IsEmpty()) AddTestsRequire();
    Words files;
    for (const char* path : {"requirements.txt", "requirements/base.txt"}) {
      if (files.empty() && tree_.contains(path)) files.emplace_back(path);
    }
    AddNew(std::exchange(needs_.files, files), needs_.files);
    return std::move(needs_);
  }

 private:
  bool IsEmpty() const {
    return needs_.extras.empty() && needs_.groups.empty() && needs_.files.empty() &&
           needs_.requirements.empty();
  }

  // If not, what was found may be only a part, such as a tox that lists `coverage` alone.
  bool MentionsPytest() const {
    const auto in_text = [](absl::string_view text) { return absl::StrContains(text, "pytest"); };
    return !needs_.groups.empty() || std::ranges::any_of(needs_.requirements, in_text) ||
           std::ranges::any_of(needs_.files, [&](const std::string& path) {
             return in_text(TextOf(tree_, path)) || absl::StrContains(path, "test");
           });
  }

  bool HasExtra(const std::string& name) const {
    const std::string quoted = RE2::QuoteMeta(name);
    const std::string in_setup_py = absl::StrCat(R"((?is)extras.*(["'])", quoted,
                                                 R"(["']\s*[:\]]|\b)", quoted, R"(\s*=\s*\[))");
    return pyproject_["project"]["optional-dependencies"][name] ||
           pyproject_["tool"]["poetry"]["extras"][name] ||
           pyproject_["tool"]["setuptools"]["dynamic"]["optional-dependencies"][name] ||
           pyproject_["tool"]["flit"]["metadata"]["requires-extra"][name] ||
           !IniLines(TextOf(tree_, "setup.cfg"), "options.extras_require", name).empty() ||
           HasMatch(TextOf(tree_, "setup.py"), in_setup_py.c_str());
  }

  void AddExtras(const Words& names) {
    for (const std::string& name : names) {
      if (HasExtra(name)) AddNew({name}, needs_.extras);
    }
  }

  void AddGroups(const Words& names) {
    for (const std::string& name : names) {
      if (pyproject_["dependency-groups"][name]) AddNew({name}, needs_.groups);
    }
  }

  void AddNamed(const std::string& name) {
    const TomlView tool = pyproject_["tool"];
    AddExtras({name});
    AddGroups({name});
    AddHatch(name);
    for (const Words& more : {PoetryRequirements(tool["poetry"]["group"][name]["dependencies"]),
                              PoetryRequirements(tool["poetry"][name + "-dependencies"]),
                              StringsOf(tool["uv"][name + "-dependencies"]),
                              StringsOf(tool["rye"][name + "-dependencies"]),
                              StringsOf(tool["pdm"]["dev-dependencies"][name])}) {
      AddNew(more, needs_.requirements);
    }
    for (const std::string& stem :
         {"requirements-" + name, "requirements_" + name, "requirements." + name,
          "requirements/" + name, "requirements/requirements-" + name, name + "-requirements",
          name + "_requirements", name + "/requirements", name + "/requirements/py3"}) {
      if (tree_.contains(stem + ".txt")) AddNew({stem + ".txt"}, needs_.files);
    }
  }

  void AddHatch(const std::string& name) {
    for (const TomlView environment :
         {pyproject_["tool"]["hatch"]["envs"][name], hatch_["envs"][name]}) {
      for (const char* key : {"dependencies", "extra-dependencies"}) {
        Words requirements = StringsOf(environment[key]);
        std::erase_if(requirements, [](const auto& one) { return absl::StrContains(one, '{'); });
        AddNew(requirements, needs_.requirements);
      }
      AddExtras(StringsOf(environment["features"]));
      AddGroups(StringsOf(environment["dependency-groups"]));
    }
  }

  void AddTox() {
    static const LazyRE2 kFile = {R"(^(?:-r|--requirement[= ])\s*(?:\./)?(\S+)$)"};
    static const LazyRE2 kItself = {R"(^(?:-e\s*)?\.(?:\[(.*)\])?$)"};
    static const LazyRE2 kManager = {R"(^(poetry|pdm|uv|pipenv|tox)\b([^-]|$))"};
    const ToxEnvironment tox = ReadTox(tree_, pyproject_);
    AddExtras(tox.extras);
    AddGroups(tox.groups);
    for (const std::string& dep : tox.deps) {
      if (const auto file = FirstMatch(dep, *kFile)) {
        if (tree_.contains((*file)[1])) AddNew({std::string((*file)[1])}, needs_.files);
      } else if (const auto itself = FirstMatch(dep, *kItself)) {
        AddExtras(absl::StrSplit((*itself)[1], absl::ByAnyChar(", "), absl::SkipEmpty()));
      } else if (!HasMatch(dep, *kManager)) {
        AddNew({dep}, needs_.requirements);
      }
    }
  }

  // Where nothing else names an extra, the workflows that run pytest may.
  void AddExtrasOfWorkflows() {
    static const LazyRE2 kNamed = {R"(pip3? install .*\.\[([\w, -]+)\])", RE2::Latin1};
    static const LazyRE2 kAll = {R"((uv (sync|run)|poetry install) .*--all-extras|pdm \w+ .*:all)",
                                 RE2::Latin1};
    if (!needs_.extras.empty()) return;
    for (const auto& [path, file] : FilesMatching(tree_, R"(\.github/workflows/[^/]*)")) {
      if (!HasMatch(file.content(), R"(pytest|make test|unittest)")) continue;
      if (const auto named = FirstMatch(file.content(), *kNamed)) {
        AddExtras(absl::StrSplit((*named)[1], absl::ByAnyChar(", "), absl::SkipEmpty()));
      }
      if (!HasMatch(file.content(), *kAll) || pyproject_["tool"]["uv"]["conflicts"]) continue;
      for (const TomlView extras : {pyproject_["project"]["optional-dependencies"],
                                    pyproject_["tool"]["poetry"]["extras"]}) {
        if (!extras.is_table()) continue;
        for (const auto& [name, list] : *extras.as_table()) AddExtras({std::string(name.str())});
      }
    }
  }

  // What `setup.py test` once installed.
  void AddTestsRequire() {
    static const LazyRE2 kList = {
        R"((?i)\btests?_require(?:s|ments)?\s*=\s*\[((?:[^\]"']|"[^"]*"|'[^']*')*)\])",
        RE2::Latin1};
    static const LazyRE2 kString = {R"re(#.*|"([^"]*)"|'([^']*)')re", RE2::Latin1};
    AddNew(IniLines(TextOf(tree_, "setup.cfg"), "options", "tests_require"), needs_.requirements);
    if (const auto list = FirstMatch(TextOf(tree_, "setup.py"), *kList)) {
      for (const Captures& item : EveryMatch((*list)[1], *kString)) {
        AddNew({absl::StrCat(item[1], item[2])}, needs_.requirements);
      }
    }
  }

  const Tree& tree_;
  const toml::table& pyproject_;
  const toml::table hatch_;
  TestNeeds needs_;
};

}  // namespace

TestNeeds NeedsOfTests(const Tree& tree, const toml::table& pyproject) {
  return NeedsReader(tree, pyproject).Read();
}

}  // namespace fixrunner::orchestrator
