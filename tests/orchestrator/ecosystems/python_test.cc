// A Python project's commands, what its install sees, and what surrounds that install.

#include <re2/re2.h>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/ecosystems/python/commands.h"
#include "orchestrator/ecosystems/python/source.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;

std::string PythonInstall(const Tree& tree) {
  return absl::StrJoin(PythonInstallCommand(tree), " ");
}
std::string PythonTest(const Tree& tree) { return absl::StrJoin(PythonTestCommand(tree), " "); }

v1::Argv PythonArgv(const std::string& command) {
  v1::Argv argv;
  for (const absl::string_view word : absl::StrSplit(command, ' ', absl::SkipEmpty())) {
    argv.add_words(std::string(word));
  }
  return argv;
}

// No command: the one that is detected.
InstallPlan PythonPlan(const Tree& tree, const std::string& command = "",
                       const v1::RunRequest& run = {}) {
  return PlanInstall(tree, PythonArgv(command.empty() ? PythonInstall(tree) : command), run);
}

// What fixrunner_install.py is told.
std::string PythonOptions(const Tree& tree, const std::string& command = "",
                          const v1::RunRequest& run = {}) {
  const Words words = PythonPlan(tree, command, run).setup.wrapper;
  return words.empty() ? "none" : absl::StrJoin(words.begin() + 4, words.end() - 1, " ");
}

bool PythonRepeatsAfter(const Tree& tree, const std::string& path) {
  return MustRepeatInstall(tree, WithChange(tree, {{path, File("new")}}),
                           PythonArgv(PythonInstall(tree)));
}

TEST(PythonInstallTest, TakesAllThatGoesByATestName) {
  EXPECT_EQ(PythonInstall(TreeOf({{"pyproject.toml",
                                   "\xEF\xBB\xBF"
                                   R"(
                                     [project.optional-dependencies]
                                     test = ["a"]
                                     dev = ["linter"]
                                     more = ["m"]
                                     [dependency-groups]
                                     tests = ["b"]
                                     [tool.hatch.envs.hatch-test]
                                     extra-dependencies = ["c", "--evil", "d{matrix:x}"]
                                     features = ["more"])"},
                                  {"requirements.txt", ""},
                                  {"requirements-dev.txt", ""},
                                  {"tests/requirements.txt", ""}})),
            "uv pip install -e .[test,more] --group tests -r requirements.txt -r "
            "tests/requirements.txt c");
}

TEST(PythonInstallTest, ReadsSetupFiles) {
  const auto with_setup = [](const std::string& script, const std::string& settings) {
    return PythonInstall(TreeOf({{"setup.py", script}, {"setup.cfg", settings}}));
  };
  EXPECT_EQ(with_setup("setup(extras_require={\n'testing': ['a']})", ""),
            "uv pip install -e .[testing]");
  EXPECT_EQ(with_setup("", "[options.extras_require]\r\ndocs =\r\n  a\r\ndev = b\r\n"),
            "uv pip install -e .[dev]");
  EXPECT_EQ(with_setup("", "[options.extras_require]\n[aliases]\ntest = pytest\n"),
            "uv pip install -e .");
  EXPECT_EQ(with_setup("setup(tests_require=['a[x]>1',\n \"b\"])", ""),
            "uv pip install -e . a[x]>1 b");
}

TEST(PythonInstallTest, TakesWhatToxListsForAPlainRun) {
  const Tree tree = TreeOf({{"setup.py", "extras_require={'socks': [], 'mypy': []}"},
                            {"ci/base.txt", ""},
                            {"tox.ini", R"([base]
deps = pytest>=7  # why
[testenv]
extras =
    tests: socks
    mypy: mypy
deps =
    -r{toxinidir}/ci/base.txt
    {[base]deps}
    poetry
    !lint: mock; python_version < "3"
    py{38,39}-old: six
    {env:MORE}
[testenv:docs]
deps = sphinx)"}});
  EXPECT_EQ(PythonInstall(tree),
            "uv pip install -e .[socks] -r ci/base.txt pytest>=7 mock; python_version < \"3\"");
}

TEST(PythonInstallTest, SpellsPoetrysVersionsForPipWhereThereIsNoLockfile) {
  EXPECT_EQ(PythonInstall(TreeOf({{"pyproject.toml", R"(
              [tool.poetry]
              package-mode = false
              dependencies = {python = "^3.8", a = "^0.2.3", z = {version = "1", optional = true}}
              [tool.poetry.group.dev.dependencies]
              b = {version = "~1.2", extras = ["x"], python = "<3.9"}
              c = "1.0 || 2.0"
              d = "1.4")"}})),
            "uv pip install b[x]>=1.2,<1.3;python_full_version<'3.9' c d==1.4 a>=0.2.3,<0.3");
}

TEST(PythonInstallTest, AnApplicationGetsOnlyItsDependencies) {
  Tree tree = TreeOf({{"pyproject.toml", "project.dependencies = ['a']"},
                      {"one.py", ""},
                      {"tests/test_one.py", ""}});
  EXPECT_EQ(PythonInstall(tree), "uv pip install -e .");
  tree.emplace("two.py", File(""));
  EXPECT_EQ(PythonInstall(tree), "uv pip install a");
  EXPECT_EQ(PythonInstall(TreeOf({{"test_a.py", ""}})), "uv pip install pytest");
  EXPECT_EQ(PythonInstall(TreeOf({{"pyproject.toml", "[project"}})), "uv pip install -e .");
}

TEST(PythonInstallTest, ALockfileChoosesTheTool) {
  const std::string manifest = R"(project.optional-dependencies.test = []
                                  dependency-groups = {tests = [], docs = []}
                                  )";
  const auto with_lock = [&](const char* name, const std::string& text, const char* more = "") {
    return PythonInstall(TreeOf({{"pyproject.toml", manifest + more}, {name, text}}));
  };
  EXPECT_EQ(with_lock("uv.lock", ""), "uv sync --group tests --extra test");
  EXPECT_EQ(with_lock("uv.lock", "", "tool.tox.env_run_base.dependency_groups = ['tests']"),
            "uv sync --no-default-groups --group tests --extra test");
  EXPECT_EQ(with_lock("poetry.lock", "", "[tool.poetry.dev-dependencies]"),
            "poetry install --only main,tests,dev --extras test");
  EXPECT_EQ(with_lock("pdm.lock", "metadata.groups = ['test']"), "pdm install --group test");
  EXPECT_EQ(with_lock("pdm.lock", "metadata.groups = ['default']"), "pdm install");
}

TEST(PythonTestCommandTest, FollowsTheProjectsOwnRunner) {
  const auto with_tox = [](const std::string& command) {
    return PythonTest(
        TreeOf({{"tox.ini", "[testenv]\ncommands = " + command}, {"tests/test_a.py", ""}}));
  };
  EXPECT_EQ(with_tox("pytest -v --basetemp={envtmpdir} {posargs:tests/}"),
            "python3 -m pytest tests");
  EXPECT_EQ(with_tox("python -W error -m coverage run -p -m unittest discover {posargs}"),
            "python3 -m unittest discover");
  EXPECT_EQ(with_tox("django-admin test --settings=t.s"), "python3 -m django test --settings=t.s");
  EXPECT_EQ(with_tox("flake8"), "python3 -m pytest");

  Tree site = TreeOf({{"manage.py", "import django"}, {"shop/test_cart.py", ""}});
  EXPECT_EQ(PythonTest(site), "python3 manage.py test");
  site.emplace("requirements.txt", File("pytest-django"));
  EXPECT_EQ(PythonTest(site), "python3 -m pytest");
  EXPECT_EQ(PythonTest(TreeOf({{"tests.py", ""}})), "python3 -m pytest tests.py");
  EXPECT_EQ(PythonTest(TreeOf({{"t/testCart.py", "class A(TestCase): ..."}})),
            "python3 -m unittest discover --start-directory=t");
}

TEST(PythonPlanTest, AnEditableInstallIsRepeatedOnlyForNewModules) {
  const Tree tree = TreeOf({{"pyproject.toml", "[project]"}, {"src/p/__init__.py", ""}});
  EXPECT_EQ(PythonPlan(tree).inputs, tree);
  EXPECT_FALSE(PythonRepeatsAfter(tree, "src/p/__init__.py"));
  EXPECT_FALSE(PythonRepeatsAfter(tree, "src/p/util.py"));
  EXPECT_TRUE(PythonRepeatsAfter(tree, "src/q/__init__.py"));
}

TEST(PythonPlanTest, AnInstallThatCopiesOrCompilesBuildsFromSources) {
  EXPECT_TRUE(PythonPlan(TreeOf({{"setup.py", "setup(ext_modules=[e])"}})).builds_from_sources);
  EXPECT_TRUE(PythonPlan(TreeOf({{"pyproject.toml", "[build-system]\nbuild-backend = 'maturin'"}}))
                  .builds_from_sources);
  for (const std::string arguments : {".", "-e lib", "dist/a.whl", "a.whl", "-r missing.txt"}) {
    EXPECT_TRUE(PythonPlan({}, "pip install " + arguments).builds_from_sources) << arguments;
  }
}

TEST(PythonPlanTest, FollowsRequirementsFiles) {
  Tree tree = TreeOf({{"requirements.txt", "a[x]>=1 ; os_name=='posix' # why\r\n-r more/b.txt\n"},
                      {"more/b.txt", "-c c.txt\n-r ../requirements.txt\n"},
                      {"more/c.txt", "c==1\n"},
                      {"test_a.py", ""}});
  EXPECT_THAT(PythonPlan(tree).inputs,
              ElementsAre(Key("more/b.txt"), Key("more/c.txt"), Key("requirements.txt")));
  tree.insert_or_assign("more/c.txt", File("./lib\n"));
  EXPECT_TRUE(PythonPlan(tree).builds_from_sources);
}

TEST(PythonPlanTest, FollowsALockfileToItsLocalPackages) {
  Tree tree = TreeOf({{"pyproject.toml", "[tool.uv.workspace]"},
                      {"uv.lock", "source = { editable = \"a\" }"},
                      {"a/pyproject.toml", "[project]"}});
  EXPECT_TRUE(PythonPlan(tree).pinned);
  EXPECT_FALSE(PythonRepeatsAfter(tree, "a/src/p/util.py"));
  EXPECT_TRUE(PythonRepeatsAfter(tree, "a/src/q.py"));
  tree.insert_or_assign("uv.lock", File("source = { directory = \"a\" }"));
  EXPECT_TRUE(PythonRepeatsAfter(tree, "a/src/p/util.py"));
}

TEST(PythonSetUpTest, LeavesAloneACommandThatKeepsItsOwnEnvironment) {
  const Tree tree = TreeOf({{"plain.sh", "pip install a"},
                            {"user.sh", "pip install --user a"},
                            {"Makefile", "all:\n\tpython3 -m venv v && v/bin/pip install a"}});
  EXPECT_EQ(PythonOptions(tree, "sh plain.sh"), "--python python3 --pip");
  EXPECT_EQ(PythonOptions(tree, "python3.9 -m pip install --user a"), "--python python3.9 --pip");
  EXPECT_EQ(PythonOptions(tree, "sh user.sh"), "");
  EXPECT_EQ(PythonOptions(tree, "make"), "");
  EXPECT_EQ(PythonOptions(tree, "npm ci"), "none");
}

TEST(PythonSetUpTest, FetchesAPoetryThatReadsTheLockfile) {
  const auto with_lock = [](const std::string& version) {
    return PythonOptions(TreeOf({{"pyproject.toml", "tool.poetry.name = 'a'"},
                                 {"poetry.lock", "lock-version = \"" + version + "\""}}));
  };
  EXPECT_THAT(with_lock("1.1"), HasSubstr("--tool poetry poetry<2 "));
  EXPECT_THAT(with_lock("2.1"), HasSubstr("--tool poetry poetry "));
}

TEST(PythonSetUpTest, DatesByItselfOnlyItsOwnUnlockedInstallOfAnOldCommit) {
  const Tree tree = TreeOf({{"setup.py", ""}});
  v1::RunRequest run;
  run.mutable_revision()->mutable_committed_at()->set_seconds(1'700'000'000);
  EXPECT_THAT(PythonOptions(tree, "", run), HasSubstr("--commit-date 2023-11-14"));
  EXPECT_THAT(PythonOptions(tree, "pip install -e .", run), Not(HasSubstr("date")));
  EXPECT_THAT(PythonOptions(TreeOf({{"pyproject.toml", "[project]"}, {"uv.lock", ""}}), "", run),
              Not(HasSubstr("date")));
  run.mutable_revision()->mutable_committed_at()->set_seconds(absl::ToUnixSeconds(absl::Now()));
  EXPECT_THAT(PythonOptions(tree, "", run), Not(HasSubstr("date")));

  run.set_as_of("2020-01-02");
  EXPECT_TRUE(PythonPlan(tree, "pip install -e .", run).setup.dated);
  EXPECT_FALSE(PythonPlan(tree, "poetry install", run).setup.dated);
}

TEST(PythonSetUpTest, FindsAVersionForASourceWithNoTag) {
  const auto with_file = [](const char* name, const char* text) {
    return PythonOptions(TreeOf({{"setup.py", "use_scm_version=True"}, {name, text}}));
  };
  EXPECT_THAT(with_file("PKG-INFO", "Version: 1.2\n"), HasSubstr("--tag=v1.2 --distance=0"));
  EXPECT_THAT(with_file(".git_archival.txt", "describe-name: 2.0-7-gabc\n"),
              HasSubstr("--tag=2.0 --distance=7"));
  EXPECT_THAT(with_file(".git_archival.txt", "describe-name: $Format:%(describe)$\n"),
              HasSubstr("--tag=v9999.0.0"));
  EXPECT_THAT(PythonOptions(TreeOf({{"setup.py", ""}})), Not(HasSubstr("--tag")));
}

TEST(PythonControlsTest, AreWrittenInTheStyleOfTheirFile) {
  const std::string test = "def test_" + std::string(58, 'a');
  std::string planted =
      *WithPythonControls(test + "() -> None:\r\n\t\"\"\"Why.\"\"\"\r\n\tassert f()  # Note\r\n",
                          false, [] { return "name"; });
  RE2::GlobalReplace(&planted, R"(\d+)", "1");
  EXPECT_THAT(planted, ::testing::EndsWith("# Note\r\n\r\n\r\n" + test.substr(0, 61) +
                                           "zz_name() -> None:\r\n\t\"\"\"Check it.\"\"\"\r\n"
                                           "\tassert int(\"1\") == int(\"1\")\r\n"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
