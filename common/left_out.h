#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

// What a source holds only if git tracks it.

namespace fixrunner {

// Whether a part of the path is `.env` or `.env.local`. No model or agent is shown such a file.
bool IsEnvFile(absl::string_view path);

// Whether a part of the path is `.git`, which no source holds.
bool IsInGitFolder(absl::string_view path);

// Whether the path leads into a `node_modules` that lies in a folder of tests or of their data.
bool IsModuleForTests(absl::string_view path);

// Sentences that name what was left out, and say why: env files, `node_modules` folders, symlinks,
// and submodules, which end in a slash. Empty for no paths.
std::string DescribeLeftOut(const std::vector<std::string>& paths);

}  // namespace fixrunner
