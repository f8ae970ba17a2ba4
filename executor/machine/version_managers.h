#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "executor/machine/account.h"

namespace fixrunner::executor {

// If a folder on PATH holds the shims of pyenv (or rbenv, nodenv, goenv), asdf, mise or Volta: the
// folders of the programs that they stand for by default. A shim needs the operator's HOME, and
// pyenv's take longer to start than Python does.
std::optional<std::vector<std::filesystem::path>> BehindShims(const std::filesystem::path& folder,
                                                              const Account& account);

}  // namespace fixrunner::executor
