#pragma once

#include <filesystem>
#include <vector>

namespace fixrunner::executor {

// Makes each file under `folder` another name of the equal one at the same place under one of
// `others`, if there is one. Nothing may write to any of them. What cannot be shared stays as it
// is.
void ShareFiles(const std::filesystem::path& folder,
                const std::vector<std::filesystem::path>& others);

}  // namespace fixrunner::executor
