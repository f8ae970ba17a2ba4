#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "common/settings.h"

// Looks at the operator's own files. What cannot be read counts as absent.
namespace fixrunner::executor {

// What fixrunner ships for toolchains: uv in `bin`, and the conda client.
std::filesystem::path KitFolder();

bool Exists(const std::filesystem::path& path);
bool IsFolder(const std::filesystem::path& path);
bool IsProgram(const std::filesystem::path& path);
// With every link followed. Empty if there is no such file.
std::filesystem::path RealPath(const std::filesystem::path& path);
// Whether `path` is `folder` or lies under it, by their text.
bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder);
// The entries whose names start with `prefix`, in order.
std::vector<std::filesystem::path> EntriesOf(const std::filesystem::path& folder,
                                             absl::string_view prefix = "");

// A text file's lines, less a byte order mark, blank lines, comment lines and trailing space.
std::vector<std::string> LinesOf(const std::filesystem::path& file);
// Less the space and the quotes around it, and a comment after it.
std::string PlainValue(absl::string_view text);
// The `key=value` lines of a file such as an npmrc. The values of `key[]` lines add up, a line
// each.
KeyValues AssignmentsOf(const std::filesystem::path& file);

}  // namespace fixrunner::executor
