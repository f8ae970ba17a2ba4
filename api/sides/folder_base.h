#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "fixrunner/v1/run.pb.h"

namespace fixrunner {

// Of each side's version of the files that differ. A request travels in one message.
inline constexpr size_t kMaxChangeBytes = size_t{64} << 20;

struct FolderBase {
  v1::CheckOptions::GivenBase given;
  // Sentences, on where it is not what a checkout of the base would be.
  std::vector<std::string> warnings;
};

// The base of a check of the folder, whose files are `paths`, as ListSourceFiles gives them.
// `wanted` is as for ChooseBase. It writes nothing to the repository, and no setting of that can
// make it run a program.
// INVALID_ARGUMENT: there is no base, with the remedy. OUT_OF_RANGE: the change is too large.
absl::StatusOr<FolderBase> FindFolderBase(const std::filesystem::path& folder,
                                          const std::vector<std::string>& paths,
                                          const std::string& wanted);

}  // namespace fixrunner
