#include "common/http/url.h"

#include <gtest/gtest.h>

#include <utility>

namespace fixrunner {
namespace {

using Case = std::pair<const char*, const char*>;

TEST(UrlTest, GivesEachPart) {
  const Url url = Url::Parse("HTTPS://me:p%40ss@A.Test:8443/a?b#c").value();
  EXPECT_EQ(url.Origin(), "https://a.test:8443");
  EXPECT_EQ(url.credentials, "me:p%40ss");
  EXPECT_EQ(url.DecodedCredentials(), "me:p@ss");
  EXPECT_EQ(url.target, "/a?b");
}

TEST(UrlTest, NamesTheServerInOneForm) {
  for (const auto& [text, server] : {Case{"http://a.test", "a.test:80"},
                                     {"https://a.test:/", "a.test:443"},
                                     {"http://a%2etest", "a.test:80"},
                                     {"http://0x7f.1", "127.0.0.1:80"},
                                     {"http://2130706433:081", "127.0.0.1:81"},
                                     {"http://[0:0::1]:81", "[::1]:81"},
                                     {"http://b.test@a.test", "a.test:80"},
                                     {"http://a.test#@b.test", "a.test:80"},
                                     {"http://a.test?@b.test", "a.test:80"}}) {
    EXPECT_EQ(Url::Parse(text).value().server.ToString(), server) << text;
  }
}

TEST(UrlTest, KeepsTheTargetAsWritten) {
  for (const std::string target :
       {"/a/../b/./c", "/@scope%2Fname/%2e%2e", "//a", "/a?b=%2F/../c"}) {
    EXPECT_EQ(Url::Parse("http://a.test" + target).value().target, target);
  }
  EXPECT_EQ(Url::Parse("http://a.test?b").value().target, "/?b");
}

TEST(UrlTest, TakesAPasswordThatWasNotEscaped) {
  const Url url = Url::Parse("http://me:p@s s@a.test/@b").value();
  EXPECT_EQ(url.DecodedCredentials(), "me:p@s s");
  EXPECT_EQ(url.Origin() + url.target, "http://a.test/@b");
}

TEST(UrlTest, RefusesWhatIsNotHttpOrIsMalformed) {
  for (const char* text :
       {"", "null", "a.test:80", "ftp://a.test", "file:///a", "sparse+https://a.test", "http://",
        "http://a.test:65536", "http://a.test\\b", "http://a%2fb", "http://*.test",
        "http://[fe80::1%25eth0]", "http://[a.test]", "http://a.test/\r\nb"}) {
    EXPECT_FALSE(Url::Parse(text)) << text;
  }
}

TEST(UrlTest, ResolvesAReference) {
  for (const auto& [reference, whole] : {Case{"../c?d", "https://a.test:81/c?d"},
                                         {"//b.test/c", "https://b.test/c"},
                                         {"http://b.test/c/../d", "http://b.test/d"}}) {
    const Url url = Url::Resolve("https://a.test:81/a/b", reference).value();
    EXPECT_EQ(url.Origin() + url.target, whole);
  }
  EXPECT_FALSE(Url::Resolve("", "/a"));
  EXPECT_FALSE(Url::Resolve("https://a.test", "ftp://a.test"));
}

TEST(WithoutCredentialsTest, DropsTheLoginAndTheQueryEvenOfAMalformedUrl) {
  for (const char* url :
       {"https://me:secret@host/r", "https://token@host/r", "https://me:a/b@c@host/r",
        "https://me:a?b@host/r", "https://to#ken@host/r", "https:///me:secret@host/r",
        "https://host/r?token=secret"}) {
    EXPECT_EQ(WithoutCredentials(url), "https://host/r") << url;
  }
  EXPECT_EQ(WithoutCredentials("sparse+https://me:a@b@host/@r"), "sparse+https://host/@r");
  EXPECT_EQ(WithoutCredentials("ssh://me:secret@host/r"), "ssh://host/r");
}

TEST(WithoutCredentialsTest, ChangesNothingElse) {
  for (const char* url :
       {"git@host:a/r.git", "ssh://git@host:22/r", "https://Host", "https://host/@scope/../r",
        "https://[::1]:8443/@scope/r", "file:///a b/c@d", "/a/r"}) {
    EXPECT_EQ(WithoutCredentials(url), url);
  }
}

}  // namespace
}  // namespace fixrunner
