#include "api/json/enum_names.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fixrunner/v1/run.pb.h"

namespace fixrunner {
namespace {

TEST(EnumNamesTest, DropsThePrefixHoweverManyWordsItHas) {
  EXPECT_EQ(EnumName(v1::PHASE_AFTER_PATCH), "after_patch");
  EXPECT_EQ(EnumName(v1::RUN_STATUS_QUEUED), "queued");
  EXPECT_EQ(EnumName(v1::Evidence::KIND_PER_TEST), "per_test");
}

TEST(EnumNamesTest, UnspecifiedAndUnknownValuesHaveNoName) {
  EXPECT_EQ(EnumName(v1::VERDICT_UNSPECIFIED), "");
  EXPECT_EQ(EnumName(static_cast<v1::Verdict>(99)), "");
}

TEST(EnumNamesTest, ParsesPublicNamesOnly) {
  EXPECT_EQ(ParseEnum<v1::Verdict>("not_fixed"), v1::VERDICT_NOT_FIXED);
  for (const char* name : {"", "unspecified", "FIXED", "verdict_fixed"}) {
    EXPECT_EQ(ParseEnum<v1::Verdict>(name), std::nullopt) << name;
  }
}

TEST(EnumNamesTest, ListsNamesInOrder) {
  EXPECT_THAT(EnumNames<v1::Runner>(), testing::ElementsAre("local", "tensorlake"));
}

}  // namespace
}  // namespace fixrunner
