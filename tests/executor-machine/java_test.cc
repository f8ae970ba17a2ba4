#include <gmock/gmock.h>

#include "absl/strings/str_join.h"
#include "tests/executor-machine/fake_machine.h"

namespace fixrunner::executor {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;

class JavaSettingsTest : public FakeMachineTest {
 protected:
  JavaSettingsTest() { site_.network = CommandNetwork::kInstall; }
};

TEST_F(JavaSettingsTest, OnlyAnInstallIsToldOfTheProxyAndTheCertificates) {
  Write("ca.pem", "note\n-----BEGIN CERTIFICATE-----\nZGVy\nZGVy\n-----END CERTIFICATE-----\n");
  Set("SSL_CERT_FILE", "@HOME@/ca.pem");

  EXPECT_THAT(Plan().environment.at("JAVA_TOOL_OPTIONS"),
              AllOf(HasSubstr("-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort="),
                    HasSubstr("trustStore=\"/w/home/.config/java/cacerts\"")));
  EXPECT_THAT(Inspect().HomeFiles().at(".config/java/cacerts"),
              AllOf(::testing::StartsWith("\xFE\xED\xFE\xED"), ::testing::EndsWith("\6derder")));
  site_.network = CommandNetwork::kNone;
  EXPECT_THAT(Plan().environment, Not(Contains(Key("JAVA_TOOL_OPTIONS"))));
}

TEST_F(JavaSettingsTest, MirrorsAndActiveRepositoriesAreKeptWithoutCredentials) {
  Write(".m2/repository/junit/file");
  Write(".m2/settings.xml", R"(<settings>
    <servers><server><id>ours</id><password>hunter2</password></server></servers>
    <proxies><proxy><host>proxy.test</host><username>u</username><password>hunter2</password></proxy></proxies>
    <mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>https://u:hunter2@mirror.test/m2/</url></mirror></mirrors>
    <profiles>
      <profile><id>on</id><properties><key>hunter2</key></properties><repositories>
        <repository><id>extra</id><url>https://extra.test</url></repository></repositories></profile>
      <profile><id>off</id><repositories>
        <repository><id>unused</id><url>https://unused.test</url></repository></repositories></profile>
    </profiles>
    <activeProfiles><activeProfile>on</activeProfile></activeProfiles></settings>)");

  const Machine machine = Inspect();
  EXPECT_THAT(machine.HomeFiles().at(".m2/settings.xml"),
              AllOf(HasSubstr("<url>https://mirror.test/m2/</url>"), HasSubstr("extra.test"),
                    HasSubstr("*,!fixrunner-cache"), Not(HasSubstr("unused"))));
  EXPECT_THAT(machine.HomeFiles().at(".gradle/init.d/mirror.gradle"),
              HasSubstr("'https://mirror.test/m2/'"));
  EXPECT_EQ(machine.proxy_options().upstream.https, "http://u:hunter2@proxy.test:8080");
  EXPECT_EQ(Plan().environment.at("FIXRUNNER_MAVEN_CACHE"), "/w/cache/maven");
  EXPECT_THAT(absl::StrJoin(machine.HomeFiles(), "", absl::PairFormatter("")) +
                  absl::StrJoin(Plan().environment, "", absl::PairFormatter("")),
              Not(HasSubstr("hunter2")));
  EXPECT_FALSE(Shows(".m2/settings.xml"));
}

TEST_F(JavaSettingsTest, WithoutASandboxJavaStillUsesTheWorkspacesHome) {
  site_.sandboxed = false;
  Set("https_proxy", "http://u:hunter2@proxy.test:3128");
  Set("no_proxy", ".inside.test");

  const KeyValues environment = Plan().environment;
  EXPECT_EQ(environment.at("MAVEN_OPTS"), "-Duser.home=/w/home");
  EXPECT_EQ(environment.at("GRADLE_USER_HOME"), "/w/home/.gradle");
  EXPECT_THAT(environment.at("JAVA_TOOL_OPTIONS"),
              AllOf(HasSubstr("-Dhttps.proxyHost=proxy.test -Dhttps.proxyPort=3128"),
                    HasSubstr("|*.inside.test"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace fixrunner::executor
