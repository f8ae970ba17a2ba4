#pragma once

#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include "fixrunner/v1/evaluation.pb.h"

namespace fixrunner::orchestrator {

// These libraries set themselves up on first use, behind guards that ThreadSanitizer cannot see. So
// that is done before any thread starts.
class LibrarySetup final : public testing::Environment {
 public:
  void SetUp() override {
    spdlog::set_level(spdlog::level::warn);
    v1::Verdict_Name(v1::VERDICT_FIXED);
    v1::Eval::State_Name(v1::Eval::STATE_RUNNING);
  }
};

inline const auto* const kLibrarySetup = testing::AddGlobalTestEnvironment(new LibrarySetup);

}  // namespace fixrunner::orchestrator
