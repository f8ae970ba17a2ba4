#include "common/addresses.h"

#include "tests/support/status_matchers.h"

namespace fixrunner {
namespace {

constexpr auto kDenied = absl::StatusCode::kPermissionDenied;

Resolver Answering(std::vector<std::string> addresses) {
  return [addresses](const std::string&) { return addresses; };
}

TEST(AddressesTest, TellsPublicFromInternal) {
  for (const char* address : {"1.1.1.1", "172.32.0.1", "2606:4700::1", "64:ff9b::101:101"}) {
    EXPECT_TRUE(IsPublicAddress(address)) << address;
  }
  for (const char* address :
       {"0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.2", "169.254.1.1", "172.31.0.1",
        "192.168.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fd00::1", "fe80::1%eth0",
        "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "name"}) {
    EXPECT_FALSE(IsPublicAddress(address)) << address;
  }
}

TEST(AddressesTest, ParsesHostAndPort) {
  EXPECT_EQ(ParseHostPort("[::1]:80")->host, "::1");
  EXPECT_EQ(ParseHostPort("a.test", 443)->ToString(), "a.test:443");
  for (const char* text : {"a.test", ":80", "a:65536", "a:-1", "a:", "[::1", "a b:1", "a:1,b:2"}) {
    EXPECT_FALSE(ParseHostPort(text)) << text;
  }
}

TEST(AddressRuleTest, OneInternalAddressDeniesTheHost) {
  const AddressRule rule{.resolver = Answering({"1.1.1.1", "10.0.0.1"})};
  EXPECT_THAT(rule.Resolve({"a.test", 443}), FailsWith(kDenied, "a.test:443"));
}

TEST(AddressRuleTest, ARegistryMayBeInternalOnItsOwnPortOnly) {
  const AddressRule rule{.registries = {{"mirror.test", 8443}},
                         .resolver = Answering({"10.0.0.1"})};
  EXPECT_OK(rule.Resolve({"Mirror.test", 8443}));
  EXPECT_THAT(rule.Resolve({"mirror.test", 22}), FailsWith(kDenied, "not a public address"));
}

TEST(AddressRuleTest, AnAllowlistShutsOutAllElse) {
  const AddressRule rule{.allowed_hosts = {"*.a.test", "b.test:443"},
                         .registries = {{"mirror.test", 443}},
                         .resolver = Answering({"1.1.1.1"})};
  EXPECT_OK(rule.Resolve({"x.a.test", 80}));
  EXPECT_OK(rule.Resolve({"b.test", 443}));
  for (const HostPort& target :
       {HostPort{"a.test", 80}, {"xa.test", 80}, {"b.test", 80}, {"mirror.test", 443}}) {
    EXPECT_THAT(rule.Resolve(target), FailsWith(kDenied, "INSTALL_ALLOWED_HOSTS"));
  }
}

}  // namespace
}  // namespace fixrunner
