#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "common/settings.h"

namespace fixrunner::executor {

// The operator's environment, and the places in it where tools keep their files.
class Account {
 public:
  explicit Account(KeyValues environment);

  const KeyValues& environment() const { return environment_; }
  // The first of these that is set and not blank, or nothing.
  std::string Variable(std::initializer_list<absl::string_view> names) const;
  // The folder that a variable names, or else `fallback`.
  std::filesystem::path Folder(absl::string_view name, const std::filesystem::path& fallback) const;
  // A path as a settings file may give it, with `~/` for HOME.
  std::filesystem::path Expand(absl::string_view path) const;

  const std::filesystem::path& home() const { return home_; }
  std::filesystem::path config() const { return Folder("XDG_CONFIG_HOME", home_ / ".config"); }
  std::filesystem::path cache() const { return Folder("XDG_CACHE_HOME", home_ / ".cache"); }

 private:
  KeyValues environment_;
  std::filesystem::path home_;
};

}  // namespace fixrunner::executor
