// What needs an injected network. tests/e2e/test_interpreter*.py has the rest.

#include "executor/interpreter/interpreters.h"

#include "executor/runners.h"
#include "tests/executor-interpreter/fake_network.h"
#include "tests/support/scratch.h"

namespace fixrunner::executor {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Pair;

class ProgramHttpTest : public testing::Test {
 protected:
  // The program must post three bytes, print the response, and then print why b.test is denied.
  void ExpectHttpWorks(v1::Language language, const std::string& code) {
    const Scratch home;
    ASSERT_OK_AND_ASSIGN(
        const Settings settings,
        Settings::Load({.flags = {{"FIXRUNNER_HOME", home.path()},
                                  {"INTERPRETER_TIMEOUT_MS", "120000"},
                                  {"INTERPRETER_ALLOWED_HOSTS", "https://a.test"}},
                        .default_file = SettingSources::DefaultFile::kInDataFolder}));
    ASSERT_OK_AND_ASSIGN(const auto runners, Runners::Open(settings));
    ASSERT_OK_AND_ASSIGN(Backend* const backend, runners->BackendOf(v1::RUNNER_LOCAL));
    FakeNetwork network = {
        .responses = {{.status = 404, .headers = {{"x-b", "2"}}, .body = R"({"v": "é"})"}}};
    ASSERT_OK_AND_ASSIGN(
        const auto interpreters,
        Interpreters::Create(settings, *backend,
                             ProgramFolder().parent_path() / "share/fixrunner/interpreters",
                             network.AsNetwork()));
    v1::RunProgramRequest request;
    request.mutable_program()->set_language(language);
    request.mutable_program()->set_code(code);
    ASSERT_OK_AND_ASSIGN(const auto response, interpreters->Run(request, [] { return false; }));

    EXPECT_EQ(response.result().error(), "");
    EXPECT_EQ(response.result().stdout_text(),
              "404 2 é\ndenied: https://b.test is not in INTERPRETER_ALLOWED_HOSTS\n");
    ASSERT_EQ(network.sent.size(), 1);
    EXPECT_EQ(network.sent[0].method, "POST");
    EXPECT_EQ(network.sent[0].url, "https://a.test/p?q=1");
    EXPECT_EQ(network.sent[0].body, std::string("\0\xff\n", 3));
    EXPECT_THAT(network.sent[0].headers, Contains(Pair("x-a", "1")));
  }
};

TEST_F(ProgramHttpTest, InJavaScript) {
  ExpectHttpWorks(v1::LANGUAGE_JAVASCRIPT, R"(
const body = new Uint8Array([0, 255, 10]);
const response = await fetch("https://a.test/p?q=1", {method: "post", headers: {"X-A": "1"}, body});
console.log(response.status, response.headers.get("X-B"), (await response.json()).v);
await fetch("https://b.test").catch((error) => console.log(error.message));)");
}

TEST_F(ProgramHttpTest, InPython) {
  ExpectHttpWorks(v1::LANGUAGE_PYTHON, R"(
from spin_sdk.http import Request, send
response = send(Request("POST", "https://a.test/p?q=1", {"X-A": "1"}, bytes([0, 255, 10])))
print(response.status, response.headers["x-b"], response.json()["v"])
try:
    send(Request("GET", "https://b.test", {}, None))
except OSError as error:
    print(error))");
}

TEST(ImportedSpecifiersTest, FindsEachFormOfImportOfADependency) {
  v1::Program program;
  for (const char* name : {"a", "@s/b", "c", "d.js", "unused"})
    (*program.mutable_dependencies())[name] = "1";
  program.set_code(R"(import x from"a"; import {y} from '@s/b/sub/y.js'; import "c";
                      await import(`d.js`); import z from "zod"; import "a/../../x"; import "ab";)");
  EXPECT_THAT(ImportedSpecifiers(program), ElementsAre("@s/b/sub/y.js", "a", "c", "d.js"));
}

}  // namespace
}  // namespace fixrunner::executor
