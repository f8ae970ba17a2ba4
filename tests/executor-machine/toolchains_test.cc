#include "fixrunner/v1/workspace.pb.h"
#include "tests/executor-machine/fake_machine.h"

namespace fixrunner::executor {
namespace {

using ::testing::AnyOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;
using ::testing::Pair;

class ToolchainsTest : public FakeMachineTest {
 protected:
  std::string SearchPath() const { return Plan().environment.at("PATH"); }

  v1::Finding FindingOn(const std::string& topic) const {
    for (const v1::Finding& finding : Inspect().Diagnose()) {
      if (finding.topic() == topic) return finding;
    }
    return {};
  }
};

TEST_F(ToolchainsTest, ShowsTheSystemButNotItsSecrets) {
  Set("PATH", "/usr/bin:/bin");
  EXPECT_TRUE(Inspect().Finds("/bin/sh", true));
  EXPECT_THAT(Plan().mounts,
              Each(Field(&Mount::source, Not(AnyOf("/", "/etc", "/etc/ssl", "/etc/shadow",
                                                   "/etc/passwd", "/etc/hosts", home_.native())))));
}

TEST_F(ToolchainsTest, ShowsNvmsNodeLessItsNpmrc) {
  Program(".nvm/versions/node/v22.1.0/bin/node");
  Write(".nvm/versions/node/v22.1.0/include/node/node.h");
  Write(".nvm/versions/node/v22.1.0/etc/npmrc", "_authToken=secret");
  Set("PATH", "@HOME@/.nvm/versions/node/v22.1.0/bin/");

  EXPECT_TRUE(Inspect().Finds("node", true));
  EXPECT_TRUE(Shows(".nvm/versions/node/v22.1.0/include/node/node.h"));
  EXPECT_FALSE(Shows(".nvm/versions/node/v22.1.0/etc/npmrc"));
  EXPECT_FALSE(Shows(".nvm/alias"));
}

TEST_F(ToolchainsTest, KeepsEachLinkOnTheWayToAProgram) {
  Program("tools/go1.22/bin/go");
  Write("tools/go1.22/pkg/tool/compile");
  Link("tools/current", "go1.22");
  Link("bin/go", "../tools/current/bin/go");

  EXPECT_THAT(Plan().mounts,
              Contains(Mount{Mount::Kind::kSymlink, home_ / "tools/current", "go1.22"}));
  EXPECT_TRUE(Shows("tools/go1.22/pkg"));
  EXPECT_TRUE(Inspect().Finds("go", true));
}

TEST_F(ToolchainsTest, PassesOverALoopOfLinks) {
  Link("bin/node", "node");
  Set("LOCAL_READ_ONLY_PATHS", "@HOME@/bin/node");
  EXPECT_THAT(Plan().mounts, Each(Field(&Mount::path, Not(home_ / "bin/node"))));
}

TEST_F(ToolchainsTest, NeverTakesHomeOrDotLocalForAPrefix) {
  Program("bin/node");
  Write("include/node/node.h");
  Program(".local/bin/python3");
  Write(".local/lib/python3.12/os.py");
  Set("PATH", "@HOME@/bin:@HOME@/.local/bin");

  EXPECT_TRUE(Shows("bin/node"));
  EXPECT_FALSE(Shows(".ssh"));
  EXPECT_FALSE(Shows(".local/share"));
}

TEST_F(ToolchainsTest, ShowsThePackagesOfAProgramFromNpmButNotTheirProject) {
  Program("app/node_modules/pnpm/bin/pnpm.cjs");
  Link("app/node_modules/.bin/pnpm", "../pnpm/bin/pnpm.cjs");
  Set("PATH", "@HOME@/app/node_modules/.bin");

  EXPECT_TRUE(Shows("app/node_modules/pnpm/dist"));
  EXPECT_FALSE(Shows("app/.env"));
}

TEST_F(ToolchainsTest, APersonalScriptIsFoundOnlyOnceItsFolderIsListed) {
  Program("bin/deploy");
  EXPECT_TRUE(Inspect().Finds("deploy", false));
  EXPECT_FALSE(Inspect().Finds("deploy", true));

  Set("LOCAL_READ_ONLY_PATHS", "@HOME@/bin");
  EXPECT_TRUE(Inspect().Finds("deploy", true));
  EXPECT_FALSE(Inspect().Finds("absent", true));
}

TEST_F(ToolchainsTest, HidesItsOwnDataInsideAListedFolder) {
  Write("shared/data/runs.db");
  Write("shared/fixtures/fix.diff");
  Set("FIXRUNNER_HOME", "@HOME@/shared/data");
  Set("FIXTURES_ROOT", "@HOME@/shared/fixtures");
  Set("LOCAL_READ_ONLY_PATHS", "@HOME@/shared");

  EXPECT_TRUE(Shows("shared/tool"));
  EXPECT_FALSE(Shows("shared/data/runs.db"));
  EXPECT_FALSE(Shows("shared/fixtures/fix.diff"));
}

TEST_F(ToolchainsTest, ResolvesPyenvsShimsToTheNewestMatchingVersion) {
  for (const std::string version : {"3.11.9", "3.11.10", "3.12.1"}) {
    Program(".pyenv/versions/" + version + "/bin/python3");
    Write(".pyenv/versions/" + version + "/lib/python3/os.py");
  }
  Program(".pyenv/shims/python3");
  Write(".pyenv/version", "3.11\r\n");
  Set("PATH", "@HOME@/.pyenv/shims");

  EXPECT_THAT(SearchPath(), HasSubstr("/.pyenv/versions/3.11.10/bin"));
  EXPECT_THAT(SearchPath(), Not(HasSubstr("shims")));
  EXPECT_TRUE(Shows(".pyenv/versions/3.11.10/lib"));

  Set("PYENV_VERSION", "3.12.1");
  EXPECT_THAT(SearchPath(), HasSubstr("/.pyenv/versions/3.12.1/bin"));
}

TEST_F(ToolchainsTest, ResolvesAsdfMiseAndVolta) {
  Program(".asdf/installs/golang/1.22.0/go/bin/go");
  Write(".tool-versions", "golang 1.22.0 # pinned\n");
  Program("mise/installs/python/3.12.4/bin/python3");
  Write(".config/mise/config.toml", "[tools]\npython = ['3.12', '3.11']\n");
  Program(".volta/tools/image/node/20.1.0/bin/node");
  Write(".volta/tools/user/platform.json", R"({"node":{"runtime":"20.1.0","npm":null}})");
  Set("PATH", "@HOME@/.asdf/shims:@HOME@/mise/shims:@HOME@/.volta/bin");

  for (const char* program : {"go", "python3", "node"}) {
    EXPECT_TRUE(Inspect().Finds(program, true)) << program;
  }
}

TEST_F(ToolchainsTest, ShowsRustupButNotCargosCredentials) {
  Program(".cargo/bin/rustup");
  Link(".cargo/bin/cargo", "rustup");
  Write(".cargo/credentials.toml");
  Write(".rustup/settings.toml");
  Set("PATH", "@HOME@/.cargo/bin");

  EXPECT_TRUE(Inspect().Finds("cargo", true));
  EXPECT_TRUE(Shows(".rustup/toolchains"));
  EXPECT_FALSE(Shows(".cargo/credentials.toml"));
  EXPECT_THAT(Plan().environment, Contains(Pair("RUSTUP_HOME", InHome("@HOME@/.rustup"))));
}

TEST_F(ToolchainsTest, PathHasTheWorkspacesProgramsAndNoVirtualEnvironment) {
  Program("bin/node");
  Program("venv/bin/python3");
  Write("venv/pyvenv.cfg");
  Set("PATH", "@HOME@/venv/bin::.:@HOME@/bin");

  EXPECT_EQ(SearchPath(),
            InHome("/w/home/.venv/bin:/w/home/.local/bin:/w/repo/node_modules/.bin:@HOME@/bin:"
                   "/w/home/go/bin:/w/home/.cargo/bin:") +
                (KitFolder() / "bin").native());
}

TEST_F(ToolchainsTest, PlainSpawnMountsNothingAndKeepsPipInHome) {
  Set("API_KEY", "secret");
  site_.sandboxed = false;

  EXPECT_TRUE(Plan().mounts.empty());
  EXPECT_THAT(Plan().environment, Contains(Pair("PIP_USER", "1")));
  EXPECT_THAT(Plan().environment, Not(Contains(Key("API_KEY"))));
}

TEST_F(ToolchainsTest, FingerprintFollowsToolchainsAndRegistriesButNotTokens) {
  Program("bin/node");
  const Machine machine = Inspect();
  const std::string first = machine.Fingerprint();
  Write(".npmrc", "//mirror.test/:_authToken=new");
  EXPECT_EQ(Inspect().Fingerprint(), first);

  Program("bin/node", "a newer one");
  const std::string second = machine.Fingerprint();
  EXPECT_NE(second, first);

  Write(".npmrc", "registry=https://mirror.test/");
  EXPECT_NE(Inspect().Fingerprint(), second);
}

TEST_F(ToolchainsTest, FingerprintOfAnImageFollowsContentButNotTimes) {
  variables_["FIXRUNNER_MACHINE_IMAGE"] = "one";
  Program("bin/node", "first");
  const std::string first = Inspect().Fingerprint();
  std::filesystem::remove(home_ / "bin/node");
  Program("bin/node", "first");
  EXPECT_EQ(Inspect().Fingerprint(), first);

  Program("bin/node", "later");
  const std::string second = Inspect().Fingerprint();
  EXPECT_NE(second, first);

  variables_["FIXRUNNER_MACHINE_IMAGE"] = "two";
  EXPECT_NE(Inspect().Fingerprint(), second);
}

TEST_F(ToolchainsTest, DoctorTellsWorkingBrokenAndMissingToolchainsApart) {
  Program("bin/node", "echo v99.0.0");
  Program("bin/go", "echo no GOROOT >&2; exit 2");

  EXPECT_EQ(FindingOn("Node.js").level(), v1::Finding::LEVEL_OK);
  EXPECT_EQ(FindingOn("Node.js").detail(), "v99.0.0");
  EXPECT_THAT(FindingOn("Go").detail(), HasSubstr("failed: no GOROOT"));
  EXPECT_EQ(FindingOn("Cargo").detail(), "");  // It can be fetched.
  Set("TOOLCHAIN_DOWNLOADS", "off");
  EXPECT_EQ(FindingOn("Cargo").detail(), "cargo is not on PATH");
  EXPECT_EQ(FindingOn("Cargo").level(), v1::Finding::LEVEL_WARNING);
}

TEST_F(ToolchainsTest, DoctorNamesAListedPathThatShowsNothing) {
  Set("LOCAL_READ_ONLY_PATHS", "@HOME@,@HOME@/absent");
  EXPECT_THAT(FindingOn("paths").detail(), HasSubstr("/absent"));
}

TEST_F(ToolchainsTest, AHomeAmongTheSystemsProgramsHidesNone) {
  Set("FIXRUNNER_HOME", "@HOME@");
  for (const char* home : {"/", "/usr", "/bin"}) {
    Set("HOME", home);
    EXPECT_TRUE(Inspect().Finds("/bin/sh", true)) << home;
  }
}

}  // namespace
}  // namespace fixrunner::executor
