// What is detected and protected where a project brings its own test runner.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "orchestrator/ecosystems/protection.h"
#include "orchestrator/ecosystems/python/commands.h"
#include "tests/support/trees.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::ElementsAre;

bool IsProtectedIn(const Tree& tree, const std::string& path) {
  const v1::RunRequest request;
  const Project project{tree, request.commands()};
  return Protection(project, request, {}).Covers(path);
}

TEST(PythonRunnersTest, SympyIsTestedByItsOwnRunnerUntilThatOnlyStartsPytest) {
  Tree tree = TreeOf({{"bin/test", ""}, {"pytest.ini", ""}, {"sympy/testing/runtests.py", ""}});
  EXPECT_THAT(PythonTestCommand(tree), ElementsAre("python3", "bin/test"));
  tree.emplace("sympy/testing/runtests_pytest.py", File(""));
  EXPECT_THAT(PythonTestCommand(tree), ElementsAre("python3", "-m", "pytest"));
}

TEST(PythonRunnersTest, SympysRunnerIsProtectedAndItsNeighboursAreNot) {
  const Tree tree = TreeOf({{"sympy/utilities/runtests.py", ""},
                            {"sympy/utilities/pytest.py", ""},
                            {"sympy/utilities/__init__.py", ""}});
  for (const char* path : {"bin/test", "bin/get_sympy.py", "sympy/utilities/runtests.py",
                           "sympy/utilities/pytest.py", "sympy/utilities/pytest/__init__.py"}) {
    EXPECT_TRUE(IsProtectedIn(tree, path)) << path;
  }
  for (const char* path : {"sympy/utilities/__init__.py", "sympy/utilities/randtest.py",
                           "sympy/utilities/lambdify.py", "bin/isympy"}) {
    EXPECT_FALSE(IsProtectedIn(tree, path)) << path;
  }
}

TEST(PythonRunnersTest, ATestPackageIsSourceIfTheProductImportsItAndItHoldsNoTests) {
  Tree tree = TreeOf({{"web/__init__.py", ""},
                      {"web/test/__init__.py", ""},
                      {"web/test/client.py", ""},
                      {"web/app/tests/test_a.py", "from web.test import client\n"}});
  EXPECT_TRUE(IsProtectedIn(tree, "web/test/client.py"));

  tree.emplace("web/commands.py", File("def run():\n    from web.test.client import Client\n"));
  EXPECT_FALSE(IsProtectedIn(tree, "web/test/client.py"));
  EXPECT_FALSE(IsProtectedIn(tree, "web/test/new.py"));
  for (const char* path : {"web/test/conftest.py", "web/test/test_new.py", "web/test/data.json"}) {
    EXPECT_TRUE(IsProtectedIn(tree, path)) << path;
  }

  tree.emplace("web/test/test_client.py", File(""));
  EXPECT_TRUE(IsProtectedIn(tree, "web/test/client.py"));
}

}  // namespace
}  // namespace fixrunner::orchestrator
