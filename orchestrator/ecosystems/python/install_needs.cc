// What a Python install reads, which decides when it runs again.

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/python/commands.h"
#include "orchestrator/ecosystems/python/manifests.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;

// The entries of a requirements file, without comments and hashes.
Words RequirementLines(absl::string_view text) {
  static const LazyRE2 kTail = {R"((^|\s)(#|--hash).*)", RE2::Latin1};
  const std::string joined = absl::StrReplaceAll(text, {{"\\\r\n", " "}, {"\\\n", " "}});
  Words lines;
  for (const absl::string_view written : absl::StrSplit(joined, '\n')) {
    std::string line(written);
    RE2::Replace(&line, *kTail, "");
    absl::StripAsciiWhitespace(&line);
    if (!line.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

// Whether an editable install of the folder only points Python at the sources.
bool IsPurePython(const Tree& tree, absl::string_view folder) {
  constexpr const char* kPureBackend =
      R"(build-backend\s*=\s*["'](setuptools\.build_meta|hatchling\.build|flit_core\.|flit_scm:|)"
      R"(poetry\.(core\.)?masonry|pdm\.backend|uv_build))";
  constexpr const char* kBuildStep =
      R"((?m)ext[-_]modules|Extension\(|cythonize|cffi_modules|setuptools[-_]rust|cmdclass|)"
      R"((^|[\s(,])scripts\s*=|script-files|force-include|shared-(data|scripts)|backend-path|)"
      R"(\.hooks\.([^v]|v[^ce])|tool\.poetry\.build|^build\s*=|run-setuptools|\bfile:(//|\.))";
  std::string settings;
  for (const char* name : {"pyproject.toml", "setup.py", "setup.cfg", "hatch.toml"}) {
    absl::StrAppend(&settings, TextOf(tree, PathIn(folder, name)), "\n");
  }
  return (!absl::StrContains(settings, "build-backend") || HasMatch(settings, kPureBackend)) &&
         !HasMatch(settings, kBuildStep) && !tree.contains(PathIn(folder, "pdm_build.py"));
}

void RaiseUse(SourceUse use, InstallNeeds& needs) { needs.sources = std::max(needs.sources, use); }

void AddEditableFolder(const Tree& tree, absl::string_view folder, InstallNeeds& needs) {
  RaiseUse(IsPurePython(tree, folder) ? SourceUse::kReads : SourceUse::kBuilds, needs);
  const std::string start = folder.empty() ? "" : RE2::QuoteMeta(std::string(folder)) + "/";
  // A setup.py often reads requirements files itself.
  const std::string manifests = start +
                                R"((pyproject\.toml|setup\.(py|cfg)|(uv|hatch)\.toml|tox\.ini|)"
                                R"([^/]*requirements[^/]*(/[^/]*)?\.(txt|in)))";
  needs.manifests.merge(FilesMatching(tree, manifests.c_str()));
  // The install records which modules and packages there are.
  const std::string modules = start + R"((src/)?[^/]*(/__init__)?\.py)";
  needs.manifests.merge(StandInsFor(FilesMatching(tree, modules.c_str())));
}

// Of `uv sync`, `poetry install` or `pdm install`. These look for the project's own sources too.
InstallNeeds NeedsOfManager(const Tree& tree, const Words& install) {
  static const LazyRE2 kMember = {R"re((?m)^source = \{ editable = "([^"]*)")re", RE2::Latin1};
  constexpr const char* kLocalDependency =
      R"re((?m)^source = \{ (directory|path) =|^type = "(directory|file)"|^path = "|"file:)re";
  const std::string lockfile = install[0] + ".lock";
  const absl::string_view lock = TextOf(tree, lockfile);
  InstallNeeds needs{
      .manifests = FilesMatching(tree, R"((.*/)?pyproject\.toml|(uv|poetry|pdm)\.(lock|toml))"),
      .pinned = tree.contains(lockfile)};
  AddEditableFolder(tree, "", needs);
  for (const Captures& member : EveryMatch(lock, *kMember)) {
    if (member[1] != ".") AddEditableFolder(tree, member[1], needs);
  }
  if (!needs.pinned || HasMatch(lock, kLocalDependency) ||
      std::ranges::count(install, "--no-editable") > 0) {
    RaiseUse(SourceUse::kBuilds, needs);
  }
  return needs;
}

// Follows pip's arguments, and the requirements files that they name.
class PipArguments {
 public:
  explicit PipArguments(const Tree& tree) : tree_(tree) {}

  InstallNeeds Follow(const Words& arguments) && {
    Read(arguments, "");
    while (!unread_.empty()) {
      const fs::path path = unread_.back();
      unread_.pop_back();
      const absl::string_view text = TextOf(tree_, path.native());
      // pip also reads UTF-16, which is not followed here.
      if (absl::StrContains(text, '\0')) Raise(SourceUse::kBuilds);
      for (const std::string& line : RequirementLines(text)) {
        Read(line[0] == '-'
                 ? Words(absl::StrSplit(line, absl::ByAnyChar(" \t="), absl::SkipEmpty()))
                 : Words{line},
             path.parent_path());
      }
    }
    if (installs_root_) AddEditableFolder(tree_, "", needs_);
    return std::move(needs_);
  }

 private:
  void Read(const Words& words, const fs::path& folder) {
    static const LazyRE2 kHarmless = {
        "-q+|-U|--(user|quiet|upgrade|pre|no-cache-dir|no-deps|prefer-binary|require-hashes|"
        "break-system-packages|no-build-isolation|index-url|extra-index-url|"
        "index-strategy=.*)|-i"};
    static const LazyRE2 kPublished = {
        R"(([[:alnum:]][\w.-]*\s*(\[[^\]]*\])?\s*([<>=!~;(].*|@\s*(git\+)?https?://.*)?)|)"
        R"((git\+)?https?://.*)"};
    static const LazyRE2 kArchive = {R"([^:]*\.(whl|zip|tar\.gz))"};
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string& word = words[i];
      const bool has_value = i + 1 < words.size();
      needs_.pinned |= word == "--require-hashes";
      if (has_value && (word == "-e" || word == "--editable")) {
        AddEditable(words[++i]);
      } else if (has_value && (word == "-r" || word == "--requirement" || word == "-c" ||
                               word == "--constraint")) {
        AddFile((folder / words[++i]).lexically_normal());
      } else if (has_value && word == "--group") {
        AddGroups();
        ++i;
      } else if (!RE2::FullMatch(word, *kHarmless) &&
                 (!RE2::FullMatch(word, *kPublished) || RE2::FullMatch(word, *kArchive))) {
        Raise(SourceUse::kBuilds);
      }
    }
  }

  void AddFile(const std::string& path, bool is_requirements = true) {
    const File* file = FindFile(tree_, path);
    if (file == nullptr) {
      Raise(SourceUse::kBuilds);
    } else if (needs_.manifests.emplace(path, *file).second && is_requirements) {
      // uv also takes a project's manifest for a requirements file.
      if (HasMatch(path, R"(\.(toml|py|cfg)$)")) Raise(SourceUse::kBuilds);
      unread_.push_back(path);
    }
  }

  void AddEditable(const std::string& target) {
    if (target == "." || target == "./" || target.starts_with(".[")) {
      installs_root_ = true;
    } else {
      Raise(SourceUse::kBuilds);
    }
  }

  // A group may name the project itself, or one of its folders.
  void AddGroups() {
    AddFile("pyproject.toml", /*is_requirements=*/false);
    if (HasMatch(TextOf(tree_, "pyproject.toml"), R"(file:|tool\.uv\.(sources|workspace))")) {
      Raise(SourceUse::kBuilds);
    }
  }

  void Raise(SourceUse use) { RaiseUse(use, needs_); }

  const Tree& tree_;
  InstallNeeds needs_;
  Words unread_;
  bool installs_root_ = false;
};

}  // namespace

std::optional<Words> PipInstallArguments(const Words& command) {
  size_t verb = 1;
  if (command.size() > 2 && HasMatch(command[0], R"(^python(3(\.\d+)?)?$)") && command[1] == "-m" &&
      command[2] == "pip") {
    verb = 3;
  } else if (command.size() > 1 && command[0] == "uv" && command[1] == "pip") {
    verb = 2;
  } else if (command[0] != "pip" && command[0] != "pip3") {
    return std::nullopt;
  }
  if (verb >= command.size() || command[verb] != "install") return std::nullopt;
  return Words(command.begin() + verb + 1, command.end());
}

std::optional<InstallNeeds> NeedsOfPythonInstall(const Tree& tree, const Words& install) {
  if (const std::optional<Words> arguments = PipInstallArguments(install)) {
    InstallNeeds needs = PipArguments(tree).Follow(*arguments);
    // uv takes its settings from these, whatever it installs.
    if (install[0] == "uv") needs.manifests.merge(FilesMatching(tree, R"(uv\.toml)"));
    if (install[0] == "uv" && absl::StrContains(TextOf(tree, "pyproject.toml"), "[tool.uv")) {
      needs.manifests.merge(FilesMatching(tree, R"(pyproject\.toml)"));
    }
    return needs;
  }
  if (install.size() > 1 && IsAmong(install[0], "uv poetry pdm") &&
      IsAmong(install[1], "sync install")) {
    return NeedsOfManager(tree, install);
  }
  return std::nullopt;
}

}  // namespace fixrunner::orchestrator
