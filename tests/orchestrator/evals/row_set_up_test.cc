#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/swebench/facts.h"
#include "orchestrator/swebench/script.h"
#include "orchestrator/swebench/set_up.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::string Adding(const std::string& path) {
  return absl::StrCat("--- /dev/null\n+++ b/", path, "\n@@ -0,0 +1 @@\n+new\n");
}

stored::Task RowOf(const std::string& repo, const std::string& date = "2022-03-04T05:06:07Z") {
  stored::Task task;
  task.mutable_swebench()->set_repo(repo);
  task.mutable_swebench()->set_created_at(date);
  return task;
}

v1::RunRequest RequestOfRow(stored::Task& task, const Tree& source = {},
                            const std::string& tests = "", const std::string& fix = "") {
  EXPECT_EQ(SetUpSwebenchRow(task, source, tests, fix), absl::OkStatus());
  return task.request();
}

std::string LineOf(const v1::Argv& argv) { return absl::StrJoin(argv.words(), " "); }

TEST(RowSetUpTest, EveryVersionOfEveryRepositoryHasItsFacts) {
  for (const char* repo :
       {"astropy/astropy", "django/django", "matplotlib/matplotlib", "mwaskom/seaborn",
        "pallets/flask", "psf/requests", "pydata/xarray", "pylint-dev/pylint", "pytest-dev/pytest",
        "scikit-learn/scikit-learn", "sphinx-doc/sphinx", "sympy/sympy"}) {
    for (const char* version : {"", "0.12", "1.3", "3.2", "4.0", "v5.3", "2022.06"}) {
      stored::Task task = RowOf(repo);
      task.mutable_swebench()->set_version(version);
      const v1::RunRequest request = RequestOfRow(task);
      EXPECT_THAT(LineOf(request.commands().install()), HasSubstr("-e .")) << repo;
      EXPECT_THAT(LineOf(request.commands().test()), HasSubstr("test")) << repo;
      ASSERT_EQ(request.toolchains().size(), 1) << repo;
      const auto& [name, wanted] = *request.toolchains().begin();
      EXPECT_THAT(wanted, testing::StartsWith(name == "conda" ? "python=3." : "3.")) << repo;
    }
  }
}

TEST(RowSetUpTest, AGivenPythonSetsTheCondaPackagesAside) {
  stored::Task task = RowOf("pydata/xarray");
  EXPECT_THAT(RequestOfRow(task).toolchains().at("conda"), HasSubstr("python=3.10 cdms2"));
  task = RowOf("pydata/xarray");
  (*task.mutable_request()->mutable_toolchains())["python"] = "3.9";
  EXPECT_FALSE(RequestOfRow(task).toolchains().contains("conda"));
}

TEST(RowSetUpTest, TheVersionIsTheRowsOrItsSourcesOrItsTags) {
  v1::SwebenchRow row = RowOf("Django/Django").swebench();
  const Tree source = TreeOf({{"django/__init__.py", "import x\nVERSION = (4, 0, 0, 'alpha')\n"}});
  EXPECT_EQ(FactsOf(row, {}, "4.2a1").value_or(RepositoryFacts()).python, "3.9");
  EXPECT_EQ(FactsOf(row, source, "3.2").value_or(RepositoryFacts()).python, "3.8");
  row.set_version("5.10");
  EXPECT_EQ(FactsOf(row, source, "3.2").value_or(RepositoryFacts()).python, "3.11");
}

TEST(RowSetUpTest, TheDateIsTheRowsButNotBeforeItsPython) {
  const auto date_of = [](stored::Task task) { return RequestOfRow(task).as_of(); };
  EXPECT_EQ(date_of(RowOf("pytest-dev/pytest")), "2022-03-04T05:06:07Z");
  EXPECT_EQ(date_of(RowOf("pytest-dev/pytest", "2019-05-01")), "2021-01-01");
  EXPECT_EQ(date_of(RowOf("other/one", "2019-05-01")), "2019-05-01");

  stored::Task undated = RowOf("pytest-dev/pytest", "");
  undated.mutable_request()->mutable_revision()->mutable_committed_at()->set_seconds(1'700'000'000);
  EXPECT_EQ(date_of(undated), "2023-11-14T22:13:20Z");
  undated.mutable_swebench()->set_created_at("2023-09-01T00:00:00Z");
  EXPECT_EQ(date_of(undated), "2023-11-14T22:13:20Z");
  undated.mutable_swebench()->set_created_at("2021-09-01T00:00:00Z");
  EXPECT_EQ(date_of(undated), "2021-09-01T00:00:00Z");
  undated.mutable_request()->set_as_of("2018-01-01");
  EXPECT_EQ(date_of(undated), "2018-01-01");
}

TEST(RowSetUpTest, OnlyTheFilesOfListedTestsRunAndNoEngineIsToldWhich) {
  stored::Task task = RowOf("sphinx-doc/sphinx");
  task.mutable_swebench()->add_fail_to_pass("tests/test_new.py::test_a[x::y]");
  for (const char* id : {"tests/test_old.py::test_b", "test_of_a_nested_run.py::test", "[100%]"}) {
    task.mutable_swebench()->add_pass_to_pass(id);
  }
  const v1::RunRequest request =
      RequestOfRow(task, TreeOf({{"tests/test_old.py", ""}}),
                   Adding("tests/test_new.py") + Adding("tests/roots/conf.py"),
                   Adding("setup.cfg") + Adding("sphinx/new.py"));
  EXPECT_EQ(LineOf(request.commands().test()),
            LineOf(task.visible_test()) + " tests/test_new.py tests/test_old.py");
  EXPECT_THAT(request.allow(), ElementsAre("./setup.cfg"));
}

TEST(RowSetUpTest, DjangoIsGivenModules) {
  stored::Task task = RowOf("django/django");
  task.mutable_swebench()->add_pass_to_pass("test_a (urls.tests.UrlTests.test_a)");
  task.mutable_swebench()->add_pass_to_pass("Says what (it.Does)");
  const v1::RunRequest request =
      RequestOfRow(task, TreeOf({{"tests/urls/tests.py", ""}}),
                   Adding("tests/forms/test_x.py") + Adding("tests/forms/models.py") +
                       Adding("tests/urls/valid.txt"));
  EXPECT_THAT(LineOf(request.commands().test()), EndsWith("--parallel 1 forms.test_x urls.tests"));
}

TEST(RowSetUpTest, WithNoInstallTheMachinesPythonStays) {
  stored::Task task = RowOf("pallets/flask");
  task.mutable_request()->mutable_commands()->mutable_install();
  const v1::RunRequest request = RequestOfRow(task);
  EXPECT_THAT(request.toolchains(), IsEmpty());
  EXPECT_THAT(request.as_of(), IsEmpty());
}

constexpr char kRowScript[] = R"(#!/bin/bash
set -uxo pipefail
conda activate testbed
cat >notes <<-END
git apply is mentioned here
END
git checkout abc123 tests/test_a.py
rm -f tests/test_new.py
rm -rf build
git apply -v - <<'EOF_1'
+a hidden line
+: '>>>>> End Test Output'
EOF_1
: '>>>>> Start Test Output'
pytest -rA tests/test_new.py
: '>>>>> End Test Output'
make clean
)";

TEST(RowSetUpTest, AScriptKeepsAllButItsHandlingOfTestFiles) {
  const EvalScript script = EvalScript::Read(kRowScript, {"tests/test_new.py"});
  EXPECT_EQ(script.preparation,
            "conda activate testbed\ncat >notes <<-END\ngit apply is mentioned here\nEND\n"
            "rm -rf build\n");
  EXPECT_EQ(script.tests, "pytest -rA tests/test_new.py\n");
}

TEST(RowSetUpTest, WithNoImageAnUnknownRepositoryTakesOnlyTheScriptsTests) {
  stored::Task task = RowOf("other/one");
  task.mutable_swebench()->set_eval_script(kRowScript);
  const v1::RunRequest request = RequestOfRow(task);
  EXPECT_FALSE(request.commands().has_install());
  EXPECT_THAT(LineOf(request.commands().test()), EndsWith("pytest -rA tests/test_new.py\n"));
  EXPECT_THAT(LineOf(request.commands().test()), Not(HasSubstr("conda")));
  EXPECT_EQ(LineOf(task.visible_test()), "true");
}

}  // namespace
}  // namespace fixrunner::orchestrator
