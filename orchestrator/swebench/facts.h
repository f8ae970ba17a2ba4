#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "fixrunner/v1/run.pb.h"
#include "orchestrator/trees/tree.h"

namespace fixrunner::orchestrator {

// The text of a file in data/, which the build embeds.
absl::string_view SwebenchText(absl::string_view name);

// What data/repositories.toml says of one version of a repository.
struct RepositoryFacts {
  std::string python;
  // Packages that only conda has. The Python then comes with them.
  std::string conda;
  // No row takes dependencies from before this date.
  std::string not_before;
  // Command lines. The second is followed by the row's test files.
  std::string install;
  std::string test;
  // If it is not empty, those files are given as modules under this folder.
  std::string labels_under;
  // The install builds nothing from the files below the root, though its setup.py may seem to.
  bool pure = false;
  std::map<std::string, std::string> env;
};

// Nothing if the repository is not listed. A row with no version has that of its source, or else
// of its nearest `tag`.
std::optional<RepositoryFacts> FactsOf(const v1::SwebenchRow& row, const Tree& source,
                                       absl::string_view tag);

}  // namespace fixrunner::orchestrator
