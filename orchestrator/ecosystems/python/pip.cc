#include "orchestrator/ecosystems/python/pip.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/source_text.h"

namespace fixrunner::orchestrator {
namespace {

namespace fs = std::filesystem;

std::string BuildSettings(const Tree& tree) {
  return absl::StrCat(TextOf(tree, "pyproject.toml"), "\n", TextOf(tree, "setup.py"), "\n",
                      TextOf(tree, "setup.cfg"));
}

// Whether an editable install of the root only points Python at the sources.
bool IsPurePython(const Tree& tree) {
  constexpr const char* kPureBackend =
      R"(build-backend\s*=\s*["'](setuptools\.build_meta|hatchling\.build|flit_core\.|flit_scm:|)"
      R"(poetry\.(core\.)?masonry|pdm\.backend|uv_build))";
  constexpr const char* kBuildStep =
      R"((?m)ext[-_]modules|Extension\(|cythonize|cffi_modules|setuptools[-_]rust|cmdclass|)"
      R"((^|[\s(,])scripts\s*=|script-files|force-include|shared-(data|scripts)|backend-path|)"
      R"(\.hooks\.([^v]|v[^ce])|tool\.poetry\.build|^build\s*=|run-setuptools|\bfile:(//|\.))";
  const std::string settings = BuildSettings(tree);
  return (!absl::StrContains(settings, "build-backend") || HasMatch(settings, kPureBackend)) &&
         !HasMatch(settings, kBuildStep) && !tree.contains("pdm_build.py");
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
    if (installs_root_) AddRoot();
    return std::move(needs_);
  }

 private:
  void Read(const Words& words, const fs::path& folder) {
    static const LazyRE2 kHarmless = {
        "-q+|-U|--(user|quiet|upgrade|pre|no-cache-dir|no-deps|prefer-binary|require-hashes|"
        "break-system-packages|no-build-isolation|index-url|extra-index-url)|-i"};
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
      } else if (!RE2::FullMatch(word, *kHarmless) &&
                 (!RE2::FullMatch(word, *kPublished) || RE2::FullMatch(word, *kArchive))) {
        Raise(SourceUse::kBuilds);
      }
    }
  }

  void AddFile(const std::string& path) {
    const File* file = FindFile(tree_, path);
    if (file == nullptr) {
      Raise(SourceUse::kBuilds);
    } else if (needs_.manifests.emplace(path, *file).second) {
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

  void AddRoot() {
    Raise(IsPurePython(tree_) ? SourceUse::kReads : SourceUse::kBuilds);
    // A setup.py often reads requirements files itself.
    needs_.manifests.merge(FilesMatching(
        tree_, R"(pyproject\.toml|setup\.(py|cfg)|[^/]*requirements[^/]*(/[^/]*)?\.(txt|in))"));
    // The install records which modules and packages there are.
    needs_.manifests.merge(StandInsFor(FilesMatching(tree_, R"((src/)?[^/]*(/__init__)?\.py)")));
  }

  void Raise(SourceUse use) { needs_.sources = std::max(needs_.sources, use); }

  const Tree& tree_;
  InstallNeeds needs_;
  Words unread_;
  bool installs_root_ = false;
};

}  // namespace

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

std::optional<InstallNeeds> NeedsOfPip(const Tree& tree, const Words& install) {
  const bool as_module = install.size() > 2 && HasMatch(install[0], "^python[0-9.]*$") &&
                         install[1] == "-m" && install[2] == "pip";
  if (!as_module && install[0] != "pip" && install[0] != "pip3") return std::nullopt;
  const auto verb = install.begin() + (as_module ? 3 : 1);
  if (verb == install.end() || *verb != "install") return std::nullopt;
  return PipArguments(tree).Follow({verb + 1, install.end()});
}

std::map<std::string, std::string> VersionInPlaceOfGit(const Tree& tree) {
  constexpr std::pair<const char*, const char*> kVariableByTool[] = {
      {"setuptools[-_]scm|use_scm_version|hatch[-_]vcs|flit[-_]scm",
       "SETUPTOOLS_SCM_PRETEND_VERSION"},
      {R"(source\s*=\s*["']scm["'])", "PDM_BUILD_SCM_VERSION"},
      {"poetry[-_]dynamic[-_]versioning", "POETRY_DYNAMIC_VERSIONING_BYPASS"},
      {"uv[-_]dynamic[-_]versioning", "UV_DYNAMIC_VERSIONING_BYPASS"},
      {R"(\bpbr\b)", "PBR_VERSION"},
  };
  std::map<std::string, std::string> environment;
  // An unpacked release records its real version.
  if (tree.contains("PKG-INFO")) return environment;
  const std::string settings = BuildSettings(tree);
  for (const auto& [tool, variable] : kVariableByTool) {
    if (HasMatch(settings, tool)) environment[variable] = "9999.0";
  }
  return environment;
}

}  // namespace fixrunner::orchestrator
