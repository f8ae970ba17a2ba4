#include "executor/machine/account.h"

#include "absl/strings/strip.h"

namespace fixrunner::executor {

Account::Account(KeyValues environment)
    : environment_(std::move(environment)), home_(Folder("HOME", "/nonexistent")) {}

std::string Account::Variable(std::initializer_list<absl::string_view> names) const {
  for (const absl::string_view name : names) {
    const auto found = environment_.find(std::string(name));
    if (found != environment_.end() && !found->second.empty()) return found->second;
  }
  return "";
}

std::filesystem::path Account::Folder(absl::string_view name,
                                      const std::filesystem::path& fallback) const {
  const std::filesystem::path folder = Variable({name});
  return folder.is_absolute() ? folder : fallback;
}

std::filesystem::path Account::Expand(absl::string_view path) const {
  return absl::ConsumePrefix(&path, "~/") ? home_ / std::string(path)
                                          : std::filesystem::path(std::string(path));
}

}  // namespace fixrunner::executor
