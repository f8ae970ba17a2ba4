#pragma once

#include <map>
#include <optional>
#include <string>

#include "orchestrator/ecosystems/framework.h"

namespace fixrunner::orchestrator {

// The source at the same length, with spaces for its comments and `literal` for its literals.
std::string MaskGo(absl::string_view source, char literal = ' ');
// Of the package in that folder. Outside any module, the folder itself.
std::string GoImportPath(const Tree& tree, absl::string_view folder);
// No value if the package is not one of the tree's.
std::optional<std::string> GoFolderOf(const Tree& tree, absl::string_view import_path);
// The file of each test, example and fuzz test of a folder. The values are keys of the tree.
std::map<std::string, absl::string_view, std::less<>> GoTestFiles(const Tree& tree,
                                                                  absl::string_view folder);
// Whether something in the source has a testing.T or its kin.
bool TakesGoTest(absl::string_view source);
// See Framework::WithControls.
std::optional<std::string> WithGoControls(absl::string_view source, const NewControlName& new_name);

}  // namespace fixrunner::orchestrator
