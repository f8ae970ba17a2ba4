#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "common/status.h"

namespace fixrunner {

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Matches a Status or StatusOr with this code, whose message contains `text`.
MATCHER_P2(FailsWith, code, text, "") {
  const absl::Status& status = StatusOf(arg);
  *result_listener << status;
  return status.code() == code && std::string(status.message()).find(text) != std::string::npos;
}

}  // namespace fixrunner

#define ASSERT_OK(expression) ASSERT_EQ(::fixrunner::StatusOf(expression), absl::OkStatus())
#define EXPECT_OK(expression) EXPECT_EQ(::fixrunner::StatusOf(expression), absl::OkStatus())

#define FIXRUNNER_ASSERT_OK_AND_ASSIGN(result, target, expression) \
  auto result = (expression);                                      \
  ASSERT_OK(result);                                               \
  target = *std::move(result)
#define ASSERT_OK_AND_ASSIGN(target, expression) \
  FIXRUNNER_ASSERT_OK_AND_ASSIGN(FIXRUNNER_JOIN(_result, __LINE__), target, expression)
