#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <string_view>

#include "common/files.h"

namespace fixrunner::executor {

// Empty if the file is absent or malformed. Its own tool reports the latter well.
inline toml::table ReadToml(const std::filesystem::path& file) {
  try {
    return toml::parse(ReadFile(file).value_or(""));
  } catch (const toml::parse_error&) {
    return {};
  }
}

// Empty if there is none.
inline toml::table TableAt(const toml::table& parent, std::string_view key) {
  const toml::table* table = parent[key].as_table();
  return table == nullptr ? toml::table() : *table;
}

}  // namespace fixrunner::executor
