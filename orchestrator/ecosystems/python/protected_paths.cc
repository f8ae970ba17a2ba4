// What is protected in a Python project, whichever test framework it has.

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "orchestrator/ecosystems/glob.h"
#include "orchestrator/ecosystems/python/source.h"
#include "orchestrator/ecosystems/source_text.h"
#include "orchestrator/trees/tree_paths.h"

namespace fixrunner::orchestrator {
namespace {

// The modules that test frameworks and tests rely on.
constexpr absl::string_view kTestLibraries =
    "_pytest attr attrs colorama coverage exceptiongroup execnet freezegun hypothesis "
    "importlib_metadata iniconfig mock nose nose2 numpy packaging pandas parameterized pluggy py "
    "pygments pytest setuptools tomli tox typing_extensions xdist zipp";
constexpr absl::string_view kStandardLibrary =
    "__future__ "
    "abc annotationlib argparse array ast asynchat asyncio asyncore atexit base64 bdb binascii "
    "bisect builtins bz2 calendar cgi cmath cmd code codecs codeop collections colorsys "
    "compileall compression concurrent configparser contextlib contextvars copy copyreg cProfile "
    "crypt csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils doctest email "
    "encodings enum errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools "
    "gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http "
    "imaplib imp importlib inspect io ipaddress itertools json keyword linecache locale logging "
    "lzma mailbox marshal math mimetypes mmap multiprocessing netrc ntpath numbers opcode "
    "operator optparse os pathlib pdb pickle pickletools pipes pkgutil platform plistlib poplib "
    "posix posixpath pprint profile pstats pty pwd py_compile pydoc pyexpat queue quopri random "
    "re readline reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex "
    "shutil signal site smtplib socket socketserver sqlite3 sre_compile sre_constants sre_parse "
    "ssl stat statistics string stringprep struct subprocess symtable sys sysconfig syslog "
    "tarfile tempfile termios textwrap threading time timeit tkinter token tokenize tomllib trace "
    "traceback tracemalloc tty types typing unicodedata unittest urllib uuid venv warnings "
    "weakref webbrowser wsgiref xml xmlrpc zipapp zipfile zipimport zlib zoneinfo ";

bool IsReliedOn(absl::string_view module) {
  static const auto& names = *new absl::flat_hash_set<std::string>(
      absl::StrSplit(absl::StrCat(kStandardLibrary, kTestLibraries), ' ', absl::SkipEmpty()));
  return names.contains(module) || absl::StartsWith(module, "pytest_") ||
         absl::StartsWith(module, "fixrunner_");
}

bool HasPathStarting(const Tree& tree, const std::string& start) {
  const auto first = tree.lower_bound(start);
  return first != tree.end() && absl::StartsWith(first->first, start);
}

// Whether Python may look for top-level modules there: a project's root or source folder, or one
// that pytest adds because it holds tests.
bool IsImportRoot(const Tree& tree, absl::string_view folder) {
  if (folder.empty()) return true;
  if (tree.contains(PathIn(folder, "__init__.py"))) return false;
  return BaseName(folder) == "src" || folder == "lib" ||
         HasPathStarting(tree, PathIn(folder, "test_")) ||
         std::ranges::any_of(std::array{"conftest.py", "pyproject.toml", "setup.py"},
                             [&](const char* name) { return tree.contains(PathIn(folder, name)); });
}

// A project that already has a module of such a name means to.
bool WouldShadow(const Tree& tree, absl::string_view path) {
  for (const absl::string_view name : absl::StrSplit(path, '/')) {
    const absl::string_view folder = FolderOf(path.substr(0, OffsetOf(name, path)));
    const absl::string_view module = name.substr(0, name.find('.'));
    if (!IsReliedOn(module) || !IsImportRoot(tree, folder)) continue;
    const std::string stem = PathIn(folder, module);
    const bool is_last = OffsetOf(name, path) + name.size() == path.size();
    // A name with no ending may be a symlink to a package.
    const bool is_module =
        is_last ? name == module || absl::EndsWith(name, ".py") : absl::EndsWith(path, ".py");
    const bool is_known = tree.contains(stem + ".py") || tree.contains(stem + "/__init__.py");
    if (is_module && !is_known) return true;
  }
  return false;
}

bool IsNamedAsTests(absl::string_view name) {
  return name == "test.py" || name == "tests.py" || absl::EndsWith(name, "_test.py") ||
         absl::EndsWith(name, "_tests.py") ||
         (absl::StartsWith(name, "test_") && absl::EndsWith(name, ".py"));
}

// Whether a package's `test` folder is a library for its users' tests, as Django's is: it holds no
// tests, and the rest of the package imports it.
bool IsTestingLibrary(const Tree& tree, const std::string& package) {
  const RE2 import(absl::StrCat(R"((?m)^\s*(from|import) +)",
                                RE2::QuoteMeta(std::string(BaseName(package))), R"(\.test\b)"),
                   RE2::Latin1);
  GlobSet test_folders;
  test_folders.Add(kTestFolders);
  bool is_imported = false;
  for (const auto& [path, file] : FilesUnder(tree, package)) {
    const bool is_test = IsNamedAsTests(BaseName(path));
    if (is_test && path.starts_with(package + "/test/")) return false;
    is_imported = is_imported || (path.ends_with(".py") && !is_test &&
                                  !test_folders.Matches(path) && HasMatch(file.content(), import));
  }
  return is_imported;
}

class PythonProject final : public Framework {
 public:
  bool Applies(const Project& project) const override { return HasFileEnding(project.tree, ".py"); }

  std::vector<std::string> ProtectedGlobs(const Project& /*project*/) const override {
    return {"{.pytest_cache,.hypothesis,test_data,cassettes,*.ambr}"};
  }

  std::vector<std::string> ProductGlobs(const Project& project) const override {
    std::vector<std::string> globs;
    for (const auto& [path, file] :
         FilesMatching(project.tree, R"((src/|lib/)?\w+/test/__init__\.py)")) {
      const std::string folder(FolderOf(path));
      if (IsTestingLibrary(project.tree, std::string(FolderOf(folder)))) {
        globs.push_back(GlobOfPath(folder) + "/*.py");
      }
    }
    return globs;
  }

  SettingsGlobs Settings(const Project& project) const override {
    SettingsGlobs globs{
        .dependencies =
            {"{pyproject.toml,setup.cfg,Pipfile,Pipfile.lock,poetry.lock,uv.lock,pdm.lock,uv.toml}",
             "{*requirements*.txt,*requirements*.in,constraints*.txt,pylock*.toml,.python-version}",
             "{hatch.toml,poetry.toml,pdm.toml}", "**/requirements/*.{txt,in}"},
        .runner = {"{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,tox.toml,noxfile.py}",
                   ".coveragerc",
                   // Python runs or trusts these before any test.
                   "{sitecustomize,usercustomize}{,.*}",
                   "*.{pth,dist-info,egg-info,egg-link,egg,pyc,pyo,so}",
                   "{__pycache__,site-packages,pyvenv.cfg,.venv,.tox,.nox}"},
        .hooks = {"conftest.py"}};
    for (const auto& [path, file] : project.tree) {
      if (BaseName(path) == "setup.py" && Protects(project, path)) {
        globs.dependencies.push_back(GlobOfPath(path));
      }
    }
    return globs;
  }

  bool Protects(const Project& project, absl::string_view path) const override {
    static const LazyRE2 kAssertion = {R"(\bassert|\b(pytest|unittest|doctest)\b)", RE2::Latin1};
    const Tree& tree = project.tree;
    const absl::string_view name = BaseName(path);
    // Within a package it is an ordinary module.
    if (name == "setup.py") return !tree.contains(PathIn(FolderOf(path), "__init__.py"));
    const File* file = FindFile(tree, path);
    if (file == nullptr) return IsNamedAsTests(name) || WouldShadow(tree, path);
    // A module such as ab_test.py, with nothing of a test in it, is part of the product.
    return IsNamedAsTests(name) && (DefinesPythonTests(file->content()) ||
                                    FirstMatch(MaskPython(file->content()), *kAssertion));
  }
};

const Register<PythonProject> kPythonProject("python project");

}  // namespace
}  // namespace fixrunner::orchestrator
