#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "orchestrator/ecosystems/cmake/project.h"
#include "orchestrator/ecosystems/cmake/source.h"
#include "orchestrator/ecosystems/detection.h"
#include "orchestrator/ecosystems/java/build_tools.h"
#include "orchestrator/ecosystems/java/source.h"
#include "orchestrator/ecosystems/protection.h"
#include "orchestrator/ecosystems/report_collector.h"

namespace fixrunner::orchestrator {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

using SourceTexts = std::map<std::string, std::string>;

Tree SourcesOf(const SourceTexts& texts) {
  Tree tree;
  for (const auto& [path, text] : texts) tree.emplace(path, File(text));
  return tree;
}

v1::Commands TestedBy(const Words& words) {
  v1::Commands commands;
  commands.mutable_test()->mutable_words()->Assign(words.begin(), words.end());
  return commands;
}

// Each test as `id status file`, and then `incomplete` if the report is.
Words BuildResults(const SourceTexts& texts, const std::string& program, const std::string& output,
                   const SourceTexts& written = {}) {
  const Tree tree = SourcesOf(texts);
  const v1::Commands commands = TestedBy({program});
  const Project project{tree, commands};
  ReportCollector collector(project, {.repo_path = "/repo", .scratch_path = "/scratch"});
  collector.OnOutput(v1::STREAM_STDOUT, output);
  const TestReport report = collector.Finish({.written = SourcesOf(written)}).report;
  Words results;
  for (const v1::TestResult& test : report.tests) {
    results.push_back(absl::StrCat(
        test.id(), " ", v1::TestResult::Status_Name(test.status()).substr(7), " ", test.file()));
  }
  if (!report.complete) results.emplace_back("incomplete");
  return results;
}

std::string NeedsText(const std::vector<v1::ToolchainNeed>& needs) {
  Words versions;
  for (const v1::ToolchainNeed& need : needs) {
    if (!need.version().empty()) versions.push_back(absl::StrCat(need.name(), "=", need.version()));
  }
  return absl::StrJoin(versions, " ");
}

TEST(BuildDetectionTest, APomOrCmakeListsBesideAnotherManifestDoesNotTakeTheProject) {
  const auto program = [](SourceTexts texts) {
    texts.emplace("CMakeLists.txt", "enable_testing()");
    return DetectCommands(SourcesOf(texts), {}).test().words(0);
  };
  EXPECT_EQ(program({{"Cargo.toml", "[package]"}, {"pom.xml", ""}}), "cargo");
  EXPECT_EQ(program({{"go.mod", "module m"}, {"build.gradle", ""}}), "go");
  EXPECT_EQ(program({{"package.json", R"({"scripts": {"test": "jest"}})"}}), "npm");
  EXPECT_EQ(program({{"pom.xml", ""}, {"build.gradle", ""}}), "mvn");
  EXPECT_EQ(program({{"settings.gradle.kts", ""}}), "gradle");
  EXPECT_EQ(program({}), "cmake");
}

TEST(CmakeDetectionTest, TurnsOnTheOptionsForOrdinaryTestsOnly) {
  std::string code = "project(yaml-cpp)\nenable_testing()\n";
  for (const char* name :
       {"YAML_CPP_BUILD_TESTS", "YAML_TEST", "JSON_BuildTests", "WITH_UNIT_TESTS",
        "${PROJECT_NAME}_TESTING", "FUZZ_TESTS", "YAML_CPP_CUDA_TEST", "NO_BUILD_TESTS",
        "BUILD_SLOW_TESTS", "USE_SYSTEM_GTEST"}) {
    absl::StrAppend(&code, "option(", name, " \"\" OFF)\n");
  }
  const Words words = CmakeConfigureCommand(SourcesOf({{"CMakeLists.txt", code}}));
  EXPECT_THAT(Words(words.begin() + 7, words.end()),
              ElementsAre("-DJSON_BuildTests=ON", "-DWITH_UNIT_TESTS=ON",
                          "-DYAML_CPP_BUILD_TESTS=ON", "-DYAML_TEST=ON", "-Dyaml-cpp_TESTING=ON"));
}

TEST(JvmToolchainsTest, FollowThePomsLevelsAndItsEnforcer) {
  const auto needs = [](const std::string& inside, SourceTexts texts = {}) {
    texts.emplace("pom.xml", "<project>" + inside + "</project>");
    return NeedsText(MavenToolchains(SourcesOf(texts), TestedBy({"mvn", "test"})));
  };
  const auto level = [](const std::string& value) {
    return "<properties><v>" + value +
           "</v><maven.compiler.source>${v}</maven.compiler.source></properties>";
  };
  EXPECT_EQ(needs(""), "java=>=8 maven=>=3.9");
  EXPECT_EQ(needs(level("1.5")), "java=>=8,<9");
  EXPECT_EQ(needs(level("1.6")), "java=>=8,<12");
  EXPECT_EQ(needs(level("21")), "java=>=21");
  EXPECT_EQ(
      needs(level("7") +
            "<build><requireJavaVersion><version>[11,18)</version></requireJavaVersion></build>"),
      "java=>=11,<18");
  EXPECT_EQ(needs(level("8"), {{".sdkmanrc", "java=17.0.2-tem\nmaven=3.9.6\n"}}),
            "java=17 java=>=8 maven=3.9.6");
  EXPECT_EQ(needs("<parent/>" + level("8")), "java=>=8 maven=>=3.9");
  EXPECT_EQ(
      needs("<parent/>", {{".tool-versions", "java graalvm-22.3.0+java11\n"},
                          {".mvn/wrapper/maven-wrapper.properties",
                           "distributionUrl=https://m.test/3.8.6/apache-maven-3.8.6-bin.zip"}}),
      "java=11 java=>=8 maven=3.8.6");
  EXPECT_THAT(needs("", {{".java-version", "temurin64-1.8.0.392\n"}}), HasSubstr("java=8 "));
}

TEST(JvmToolchainsTest, GiveGradleAJdkThatItRunsOn) {
  const auto needs = [](const std::string& version, const std::string& script) {
    return NeedsText(GradleToolchains(
        SourcesOf({{"gradle/wrapper/gradle-wrapper.properties",
                    "distributionUrl=https\\://gradle.test/gradle-" + version + "-bin.zip"},
                   {"build.gradle", script}}),
        TestedBy({"./gradlew", "test"})));
  };
  EXPECT_EQ(needs("6.8.3", ""), "java=>=8,<12");
  EXPECT_EQ(needs("8.10.1", "sourceCompatibility = JavaVersion.VERSION_1_7"), "java=>=8,<20");
  EXPECT_EQ(needs("8.10.1", "languageVersion = JavaLanguageVersion.of(11)"), "java=>=11,<12");
  EXPECT_EQ(needs("9.2.0", ""), "java=>=17,<26");
}

TEST(JvmReportTest, AModuleThatDoesNotCompileFailsBesideTheOthersTests) {
  const SourceTexts sources = {{"pom.xml", ""},
                               {"a/src/test/java/T.java", "package p;"},
                               {"b/src/test/java/T.java", "package p;"}};
  const SourceTexts reports = {
      {"b/target/surefire-reports/TEST-p.T.xml",
       R"(<testsuite><testcase classname="p.T$In" name="t"/></testsuite>)"}};
  const std::string goal = "[ERROR] Failed to execute goal g:a:1:x (default) on project ";
  EXPECT_THAT(
      BuildResults(sources, "mvn",
                   goal + "inner: Of a build that a test ran\n[INFO] BUILD FAILURE\n" + goal +
                       "a: Compilation failure\n" + goal + "b: There are test failures.\n",
                   reports),
      ElementsAre("p.T$In::t PASSED b/src/test/java/T.java", "Maven's summary FAILED ",
                  "a FAILED "));
  EXPECT_THAT(
      BuildResults(sources, "mvn", "[ERROR] The forked VM terminated without a word\n", reports),
      ElementsAre(HasSubstr("PASSED"), "Maven's summary FAILED ", "incomplete"));
  EXPECT_THAT(
      BuildResults(sources, "gradle",
                   "Execution failed for task ':a:compileJava'.\n> Compilation failed\n* Try:\n"
                   "Execution failed for task ':b:test'.\n> There were failing tests.\n"),
      ElementsAre(":a:compileJava FAILED "));
}

TEST(JvmResultsTest, MavensLogTellsOfTheFailuresThatNoReportHas) {
  const SourceTexts ignoring = {{"pom.xml", "<testFailureIgnore>true</testFailureIgnore>"},
                                {"src/test/java/T.java", ""}};
  const std::string failed = "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0\n";
  const std::string passed = "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n";
  const std::string unreported = "Maven's summary FAILED ";
  for (const std::string& log : {failed + passed, passed + "[ERROR] There are test failures.\n"}) {
    EXPECT_THAT(BuildResults(ignoring, "mvn", log), ElementsAre(unreported));
  }
  for (const std::string start : {"", "[ERROR] ", "ExecutionException "}) {
    EXPECT_THAT(BuildResults(ignoring, "mvn", start + "The forked VM terminated without a word\n"),
                ElementsAre(unreported, "incomplete"));
  }
  const std::string start = "[INFO] Scanning for projects...\n";
  EXPECT_THAT(
      BuildResults(ignoring, "mvn", start + start + failed + "[INFO] BUILD FAILURE\n" + passed),
      ElementsAre("Maven's summary PASSED "));

  const SourceTexts reports = {
      {"a/target/surefire-reports/TEST-U.xml",
       R"(<testsuite><testcase name="u"><error/></testcase></testsuite>)"}};
  EXPECT_THAT(BuildResults(ignoring, "mvn", failed, reports), ElementsAre("u FAILED "));
  EXPECT_THAT(BuildResults(ignoring, "mvn", failed + failed, reports),
              ElementsAre("u FAILED ", unreported));
  // Here the exit code tells.
  EXPECT_THAT(BuildResults({{"pom.xml", ""}, {"src/test/java/T.java", ""}}, "mvn", failed),
              ElementsAre("incomplete"));
}

TEST(JvmProtectionTest, AFrameworksPackageIsOpenOnlyInThatFramework) {
  const Tree tree = SourcesOf({{"pom.xml", ""}, {"src/main/java/org/hamcrest/Is.java", ""}});
  const v1::Commands commands = TestedBy({"mvn", "test"});
  const Project project{tree, commands};
  const Protection protection(project, {}, {});
  EXPECT_FALSE(protection.Covers("src/main/java/org/hamcrest/Is.java"));
  EXPECT_FALSE(protection.Covers("src/main/java/p/target/Aim.java"));
  EXPECT_TRUE(protection.Covers("src/main/java/org/junit/Assert.java"));
  EXPECT_TRUE(protection.Covers("target/surefire-reports/TEST-p.T.xml"));
}

TEST(JavaControlsTest, JoinTheFilesOwnClassInItsOwnStyle) {
  const auto planted = [](const std::string& source) {
    return WithJavaControls("T.java", source, [] { return "abc"; }).value_or("none");
  };
  EXPECT_THAT(
      planted("// org.junit.Test\nclass T extends Base { char c = '}';\n"
              "public void testIt() { assertNull(\"}\"); } }\nclass After {}"),
      AllOf(HasSubstr("  public void testAbc() {\n    junit.framework.TestCase.assertNull("),
            ::testing::EndsWith("  }\n}\nclass After {}"), Not(HasSubstr("@"))));
  EXPECT_EQ(planted("class T { void helper() {} }"), "none");
}

TEST(CtestReportTest, TheWorstLineAboutATestCounts) {
  const SourceTexts sources = {{"CMakeLists.txt", "catch_discover_tests(t)"},
                               {"tests/a.cpp", "TEST_CASE(\"adds up\", \"[tag]\") {}"},
                               {"src/parse.c", ""}};
  const std::string lines =
      "    Start 1: unit:adds up\n"
      "1/3 Test #1: unit:adds up .....***Failed    0.01 sec\n"
      "1/3 Test #1: unit:adds up .....   Passed    0.01 sec\n"
      "1/1 Test #1: inner ............   Passed    0.01 sec\n100% tests passed\n"
      "2/3 Test #2: parse ............***Not Run   0.00 sec\n";
  EXPECT_THAT(BuildResults(sources, "ctest", lines),
              ElementsAre("unit:adds up FAILED tests/a.cpp", "parse FAILED ", "incomplete"));
  EXPECT_THAT(BuildResults(
                  sources, "ctest",
                  lines + "3/3 Test #3: off ..***Not Run (Disabled)   0.00 sec\n0% tests passed\n"),
              ElementsAre(HasSubstr("FAILED"), HasSubstr("FAILED"), "off SKIPPED "));
}

TEST(CppCasesTest, ThoseInsideASourceFileAreRestored) {
  const std::string test = "TEST_CASE(\"one\") { CHECK(f(1'000, R\"(})\") == 1); }";
  EXPECT_EQ(RestoreCppCases("int a;\n" + test, "int b;\n" + test), std::nullopt);
  EXPECT_EQ(RestoreCppCases("int a;\n" + test, "int b;\nTEST_CASE(\"one\") {}"), "int b;\n" + test);
  EXPECT_EQ(RestoreCppCases("int a;\n" + test, "int b;"), "int b;\n" + test + "\n");
}

}  // namespace
}  // namespace fixrunner::orchestrator
