#pragma once

#include <map>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "orchestrator/ecosystems/ecosystem.h"

namespace fixrunner::orchestrator {

// See Ecosystem::install_needs.
std::optional<InstallNeeds> NeedsOfPip(const Tree& tree, const Words& install);

// A source has no history, so a project that reads its version from git is told one through these
// variables. It is high, so that it meets the minimum that any plugin asks for.
std::map<std::string, std::string> VersionInPlaceOfGit(const Tree& tree);

// The entries of a requirements file, without comments and hashes.
Words RequirementLines(absl::string_view text);

}  // namespace fixrunner::orchestrator
