#include "web-gateway/access_rule.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/web-gateway/test_request.h"

namespace fixrunner::gateway {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr int kAllowed = 0;
constexpr absl::Time kNow = absl::FromUnixSeconds(1'800'000'000);

int Check(const std::string& token, const std::string& uri,
          const std::map<std::string, std::string>& headers, absl::Time now = kNow) {
  const auto refusal = AccessRule(token).Refusal(TestRequest(uri, headers).get(), now);
  return refusal ? refusal->status : kAllowed;
}

int CheckOrigin(const std::string& host, const std::string& origin) {
  return Check("t", "/api/runs",
               {{"Authorization", "Bearer t"}, {"Host", host}, {"Origin", origin}});
}

std::string CookieFor(const std::string& token) {
  const std::string header = AccessRule(token).NewCookie(TestRequest("/", {}).get(), kNow);
  return header.substr(0, header.find(';'));
}

TEST(AccessRuleTest, WithNoTokenServesLoopbackNamesOnly) {
  for (const char* host : {"localhost", "LocalHost:8787", "127.0.0.1:1", "[::1]:8787", "[::1]"}) {
    EXPECT_EQ(Check("", "/api/runs", {{"Host", host}}), kAllowed) << host;
  }
  for (const char* host :
       {"", "example.test", "localhost.example.test", "127.0.0.1.example.test"}) {
    EXPECT_EQ(Check("", "/", {{"Host", host}}), 403) << host;
  }
}

TEST(AccessRuleTest, GatesEverySpellingOfAnApiPath) {
  for (const char* uri : {"/api/runs", "/API/Runs/", "//api//runs", "/api/runs?/health",
                          "/api/health/../runs", "/api/unknown"}) {
    EXPECT_EQ(Check("t", uri, {}), 401) << uri;
  }
}

TEST(AccessRuleTest, LeavesHealthAndLogInOpen) {
  for (const char* uri : {"/", "/health", "/ready", "/api/health", "/api/auth"}) {
    EXPECT_EQ(Check("t", uri, {}), kAllowed) << uri;
  }
}

TEST(AccessRuleTest, TakesOnlyTheWholeBearerToken) {
  EXPECT_EQ(Check("secret", "/api/runs", {{"Authorization", "bearer  secret"}}), kAllowed);
  for (const char* header :
       {"Bearer secre", "Bearer secrets", "Bearer ", "Basic secret", "secret"}) {
    EXPECT_EQ(Check("secret", "/api/runs", {{"Authorization", header}}), 401) << header;
  }
}

TEST(AccessRuleTest, ComparesOriginsByHostAndPort) {
  EXPECT_EQ(CheckOrigin("a.test:8787", "https://A.test:8787"), kAllowed);
  EXPECT_EQ(CheckOrigin("a.test", "https://a.test"), kAllowed);
  EXPECT_EQ(CheckOrigin("a.test:443", "https://a.test"), kAllowed);
  for (const char* origin : {"http://a.test", "http://a.test:1", "http://b.test:8787",
                             "http://b.test@a.test:8787", "http://a.test:8787/b", "null", ""}) {
    EXPECT_EQ(CheckOrigin("a.test:8787", origin), 403) << origin;
  }
}

TEST(AccessRuleTest, ChecksTheTokenBeforeTheOrigin) {
  EXPECT_EQ(Check("t", "/api/runs", {{"Host", "a.test"}, {"Origin", "null"}}), 401);
}

TEST(AccessRuleTest, TheCookieAndTheTokenCannotStandInForEachOther) {
  const std::string cookie = CookieFor("secret");
  const std::string value = cookie.substr(cookie.find('=') + 1);
  EXPECT_THAT(cookie, Not(HasSubstr("secret")));
  EXPECT_EQ(Check("secret", "/api/runs", {{"Cookie", "app_token=secret"}}), 401);
  EXPECT_EQ(Check("secret", "/api/runs", {{"Authorization", "Bearer " + value}}), 401);
}

TEST(AccessRuleTest, FindsTheCookieAmongOthers) {
  EXPECT_EQ(Check("t", "/api/runs", {{"Cookie", "a=b; app_token=old; " + CookieFor("t")}}),
            kAllowed);
}

TEST(AccessRuleTest, ServersOfOneHostKeepEachOthersPasses) {
  const auto value = [](const std::string& header) { return header.substr(0, header.find(';')); };
  const AccessRule second("b");
  const std::string both = value(second.NewCookie(
      TestRequest("/", {{"Cookie", CookieFor("a") + ":1.lapsed:9999999999.%0d%0aodd"}}).get(),
      kNow));
  EXPECT_EQ(Check("a", "/api/runs", {{"Cookie", both}}), kAllowed);
  EXPECT_EQ(Check("b", "/api/runs", {{"Cookie", both}}), kAllowed);
  EXPECT_EQ(value(second.EndedCookie(TestRequest("/", {{"Cookie", both}}).get(), kNow)),
            CookieFor("a"));
  EXPECT_THAT(second.EndedCookie(TestRequest("/", {{"Cookie", CookieFor("b")}}).get(), kNow),
              HasSubstr("Max-Age=0;"));
}

TEST(AccessRuleTest, ACookieLastsThirtyDays) {
  const absl::Time expiry = kNow + absl::Hours(30 * 24);
  EXPECT_EQ(Check("t", "/api/runs", {{"Cookie", CookieFor("t")}}, expiry - absl::Seconds(1)),
            kAllowed);
  EXPECT_EQ(Check("t", "/api/runs", {{"Cookie", CookieFor("t")}}, expiry), 401);
}

TEST(AccessRuleTest, ACookiesExpiryCannotBeMoved) {
  std::string cookie = CookieFor("t");
  cookie.insert(cookie.find('=') + 1, "9");
  EXPECT_EQ(Check("t", "/api/runs", {{"Cookie", cookie}}), 401);
}

TEST(AccessRuleTest, ANewTokenVoidsCookies) {
  EXPECT_EQ(Check("new", "/api/runs", {{"Cookie", CookieFor("old")}}), 401);
}

}  // namespace
}  // namespace fixrunner::gateway
