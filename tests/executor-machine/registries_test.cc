#include "absl/strings/str_join.h"
#include "common/subprocess.h"
#include "fixrunner/v1/workspace.pb.h"
#include "tests/executor-machine/fake_machine.h"

namespace fixrunner::executor {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Key;
using ::testing::Not;
using ::testing::Pair;
using ::testing::Property;

class RegistriesTest : public FakeMachineTest {
 protected:
  RegistriesTest() {
    site_.network = CommandNetwork::kInstall;
    // Leaves out the real machine's /etc/pip.conf.
    Set("PIP_CONFIG_FILE", "/dev/null");
  }

  std::string HomeFile(const std::string& path) const { return Inspect().HomeFiles().at(path); }

  std::vector<std::string> Hosts() const {
    const Machine machine = Inspect();
    std::vector<std::string> hosts;
    for (const HostPort& host : machine.proxy_options().rule.registries) {
      hosts.push_back(host.ToString());
    }
    return hosts;
  }

  std::string AllThatACommandGets() const {
    return absl::StrJoin(Inspect().HomeFiles(), "\n", absl::PairFormatter("=")) +
           absl::StrJoin(Plan().environment, "\n", absl::PairFormatter("="));
  }
};

TEST_F(RegistriesTest, ReadsAnNpmrcAsEditorsSaveIt) {
  Write("ca.pem");
  Write(
      ".npmrc",
      "\xEF\xBB\xBFregistry = \"https://${MIRROR}/npm/\" ; ours\r\n# registry=https://old.test\r\n"
      "@acme:registry=http://acme.test:4873/feed@Local/\r\ncafile=~/ca.pem\r\neditor=vi");
  Set("MIRROR", "mirror.test");

  EXPECT_EQ(HomeFile(".npmrc"),
            InHome("@acme:registry=\"http://acme.test:4873/feed@Local/\"\n"
                   "cafile=\"@HOME@/ca.pem\"\nregistry=\"https://mirror.test/npm/\"\n"));
  EXPECT_THAT(Hosts(), ElementsAre("acme.test:4873", "mirror.test:443"));
  EXPECT_TRUE(Shows("ca.pem"));
  EXPECT_FALSE(Shows(".npmrc"));
}

TEST_F(RegistriesTest, LaterYarnGetsNpmsRegistriesWhereItHasNone) {
  Write(".npmrc", "registry=https://me:SECRET@npm.test\n@a:registry=https://a.test\n");
  EXPECT_EQ(HomeFile(".yarnrc.yml"),
            "npmRegistryServer: \"https://npm.test\"\nnpmScopes:\n"
            "  \"a\":\n    npmRegistryServer: \"https://a.test\"\n");
}

TEST_F(RegistriesTest, NpmsVariablesBeatItsUserFileWhichBeatsItsGlobalOne) {
  Program("node/bin/node");
  Set("PATH", "@HOME@/node/bin");
  Write("node/etc/npmrc", "registry=https://global.test");
  EXPECT_THAT(Hosts(), ElementsAre("global.test:443"));
  Write(".npmrc", "registry=https://user.test");
  EXPECT_THAT(Hosts(), ElementsAre("user.test:443"));
  Set("NPM_CONFIG_REGISTRY", "https://variable.test");
  EXPECT_THAT(Hosts(), ElementsAre("variable.test:443"));
}

TEST_F(RegistriesTest, ReadsPipsSectionsAndContinuedLines) {
  Set("PIP_CONFIG_FILE", "@HOME@/pip.ini");
  Write("pip.ini",
        "[install]\nindex_url: https://install.test/simple\n[global]\n"
        "index-url = https://global.test\nextra-index-url =\n  https://a.test\n\thttps://b.test\n"
        "[search]\nindex-url = https://search.test\n");
  Write("wheels/a.whl");
  Set("PIP_FIND_LINKS", "@HOME@/wheels");

  EXPECT_THAT(Hosts(), ElementsAre("a.test:443", "b.test:443", "install.test:443"));
  EXPECT_THAT(HomeFile(".config/pip/pip.conf"),
              HasSubstr("extra-index-url = https://a.test https://b.test\n"));
  EXPECT_TRUE(Shows("wheels/a.whl"));
}

TEST_F(RegistriesTest, ASettingCannotShowAllOfHome) {
  Set("PIP_FIND_LINKS", "@HOME@/");
  EXPECT_FALSE(Shows(".ssh"));
}

TEST_F(RegistriesTest, ReadsBothKindsOfYarn) {
  Write(".yarnrc", "# yarn lockfile v1\nregistry \"https://classic.test\"\n");
  Write(".yarnrc.yml",
        "npmScopes:\n  acme:\n    npmRegistryServer: 'http://acme.test'\n"
        "npmRegistryServer: https://modern.test\n");

  EXPECT_EQ(HomeFile(".yarnrc"), "\"registry\" \"https://classic.test\"\n");
  EXPECT_EQ(
      HomeFile(".yarnrc.yml"),
      "npmRegistryServer: \"https://modern.test\"\nnpmScopes:\n  \"acme\":\n"
      "    npmRegistryServer: \"http://acme.test\"\nunsafeHttpWhitelist:\n  - \"acme.test\"\n");
}

TEST_F(RegistriesTest, KeepsCargosSourceReplacement) {
  Write(".cargo/config.toml",
        "[source]\ncrates-io.replace-with = 'ours'\n"
        "ours = { registry = 'sparse+https://crates.test/index/' }\n[build]\njobs = 1\n");

  EXPECT_THAT(Hosts(), ElementsAre("crates.test:443"));
  EXPECT_THAT(HomeFile(".cargo/config.toml"),
              AllOf(HasSubstr("replace-with = 'ours'"),
                    HasSubstr("'sparse+https://crates.test/index/'"), Not(HasSubstr("jobs"))));
}

TEST_F(RegistriesTest, NoCredentialReachesACommand) {
  Write(".npmrc",
        "registry=https://me:SECRET@npm.test/\n//npm.test/:_authToken=SECRET\n_auth=SECRET\n"
        "https-proxy=http://me:SECRET@proxy.test\n");
  Write(".yarnrc", "registry \"https://me:a/SECRET@yarn.test\"\n");
  Write(".yarnrc.yml", "npmAuthToken: SECRET\nnpmScopes:\n  a:\n    npmAuthToken: SECRET\n");
  Write(".cargo/config.toml",
        "[registries.a]\nindex = 'sparse+https://SECRET@cargo.test/'\ntoken = 'SECRET'\n");
  Set("CARGO_REGISTRIES_A_TOKEN", "SECRET");
  Set("PIP_INDEX_URL", "https://me:p@SECRET@pip.test/simple?token=SECRET");
  Set("GOPROXY", "https://me:SECRET@go.test|SECRET@go2.test,direct");
  Set("GOSUMDB", "sums.test+a+key https://me:SECRET@sums.test");
  Set("COREPACK_NPM_REGISTRY", "https://me:SECRET@corepack.test");
  Set("HTTP_PROXY", "http://me:SECRET@proxy.test");

  EXPECT_THAT(AllThatACommandGets(), Not(HasSubstr("SECRET")));
  EXPECT_THAT(Hosts(), IsSupersetOf({"npm.test:443", "yarn.test:443", "cargo.test:443",
                                     "pip.test:443", "go.test:443", "go2.test:443"}));
  EXPECT_THAT(HomeFile(".config/go/env"),
              HasSubstr("GOPROXY=https://go.test|https://go2.test,direct\n"));
  EXPECT_THAT(Inspect().Diagnose(),
              AllOf(Contains(Property(&v1::Finding::detail, HasSubstr("Go, Yarn, npm, pip"))),
                    Each(Property(&v1::Finding::detail, Not(HasSubstr("SECRET"))))));
}

TEST_F(RegistriesTest, OnlyASandboxedInstallGetsOurProxy) {
  Set("https_proxy", "http://proxy.test:3128");
  EXPECT_EQ(Inspect().proxy_options().upstream.https, "http://proxy.test:3128");
  EXPECT_EQ(Plan().environment.at("HTTPS_PROXY"), "http://" + std::string(kProxyAddress));

  site_.sandboxed = false;
  EXPECT_EQ(Plan().environment.at("HTTPS_PROXY"), "http://proxy.test:3128");

  site_.network = CommandNetwork::kNone;
  EXPECT_THAT(Plan().environment, Not(Contains(Key("HTTPS_PROXY"))));
}

class CachesTest : public RegistriesTest {
 protected:
  CachesTest() {
    Write(".npm/_cacache/index");
    Write("go/pkg/mod/cache/download/list");
    Set("GOPROXY", "https://go.test");
  }

  auto MountsNoCache() const { return Each(Field(&Mount::source, Not(HasSubstr(home_.native())))); }
};

TEST_F(CachesTest, AnInstallWritesToNoCacheOfTheMachines) {
  const CommandPlan plan = Plan();
  EXPECT_THAT(
      plan.mounts,
      IsSupersetOf(
          {Mount{Mount::Kind::kThrowawayOverlay, "/w/cache/npm/_cacache", home_ / ".npm/_cacache"},
           Mount{Mount::Kind::kReadOnly, "/w/cache/go", home_ / "go/pkg/mod/cache/download"}}));
  EXPECT_THAT(
      plan.environment,
      IsSupersetOf({Pair("npm_config_cache", "/w/cache/npm"), Pair("PIP_CACHE_DIR", "/w/cache/pip"),
                    Pair("GOPROXY", "file:///w/cache/go,https://go.test")}));
}

TEST_F(CachesTest, WithoutOverlaysNpmStartsEmpty) {
  site_.overlays = false;
  EXPECT_THAT(Plan().mounts, Each(Field(&Mount::source, Not(HasSubstr("_cacache")))));
  EXPECT_EQ(Plan().environment.at("npm_config_cache"), "/w/cache/npm");
}

TEST_F(CachesTest, OtherCommandsSeeNone) {
  site_.network = CommandNetwork::kNone;
  EXPECT_THAT(Plan().mounts, MountsNoCache());
}

TEST_F(CachesTest, TheOperatorCanKeepThemBack) {
  Set("INSTALL_MACHINE_CACHES", "false");
  EXPECT_THAT(Plan().mounts, MountsNoCache());
}

TEST_F(CachesTest, CargoStartsWithTheCratesThatItsLockfileNames) {
  Program("bin/cargo", "echo \"$@\"; ls \"$HOME\"/.cargo/registry/cache/index; exit 3");
  Set("PATH", "@HOME@/bin:/usr/bin:/bin");
  for (const std::string crate : {"used-1.0.0", "used-0.9.0", "unused-1.0.0"}) {
    Write(".cargo/registry/cache/index/" + crate + ".crate");
  }
  Write("w/Cargo.lock",
        "version = 4\r\n[[package]]\r\nname = \"used\"\r\nversion = \"1.0.0\"\r\n"
        "[[package]]\r\nname = \"new\"\r\nversion = \"1.0.0\"\r\n");
  site_.argv = {"cargo", "fetch", "a b"};
  site_.repo = site_.home = home_ / "w";
  site_.sandboxed = false;

  const CommandPlan plan = Plan();
  ASSERT_OK_AND_ASSIGN(const ToolResult result, RunTool({plan.argv, plan.environment, site_.repo}));
  EXPECT_EQ(result.out, "fetch a b\nused-1.0.0.crate\n");
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.exit_code, 3);
}

}  // namespace
}  // namespace fixrunner::executor
