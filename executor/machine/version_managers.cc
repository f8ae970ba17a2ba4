#include "executor/machine/version_managers.h"

#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "common/files.h"
#include "executor/machine/host_files.h"
#include "executor/machine/toml_file.h"

namespace fixrunner::executor {
namespace {

namespace fs = std::filesystem;
using Folders = std::vector<fs::path>;

std::vector<std::string> Words(absl::string_view text) {
  return absl::StrSplit(text.substr(0, text.find('#')), absl::ByAnyChar(" \t:"), absl::SkipEmpty());
}

// The version of that name, or else the newest that it is the start of: 3.11 for 3.11.7.
void AddVersion(const fs::path& versions, const std::string& version, Folders& folders) {
  fs::path chosen = versions / version;
  if (!Exists(chosen)) {
    for (const fs::path& entry : EntriesOf(versions, version + ".")) {
      if (strverscmp(entry.c_str(), chosen.c_str()) > 0) chosen = entry;
    }
  }
  for (const fs::path& folder : {chosen / "bin", chosen / "go/bin", chosen}) {
    if (IsFolder(folder)) return folders.push_back(folder);
  }
}

Folders BehindPyenv(const fs::path& root, const Account& account) {
  std::string name = absl::AsciiStrToUpper(root.filename().native());
  std::erase(name, '.');
  const std::string chosen = account.Variable({name + "_VERSION"});
  Folders folders;
  for (const std::string& line : chosen.empty() ? LinesOf(root / "version") : std::vector{chosen}) {
    for (const std::string& version : Words(line)) AddVersion(root / "versions", version, folders);
  }
  return folders;
}

Folders BehindAsdfOrMise(const fs::path& root, const Account& account) {
  Folders folders;
  const toml::table mise = ReadToml(account.config() / "mise/config.toml");
  for (const auto& [tool, choice] : TableAt(mise, "tools")) {
    const toml::node_view view(choice);
    const std::string version =
        view.value_or(view[0].value_or(view["version"].value_or(std::string("latest"))));
    AddVersion(root / "installs" / tool.str(), version, folders);
  }
  for (const std::string& line : LinesOf(account.home() / ".tool-versions")) {
    const std::vector<std::string> words = Words(line);
    for (size_t i = 1; i < words.size(); ++i) {
      AddVersion(root / "installs" / words[0], words[i], folders);
    }
  }
  return folders;
}

Folders BehindVolta(const fs::path& root) {
  const auto platform =
      nlohmann::json::parse(ReadFile(root / "tools/user/platform.json").value_or(""), nullptr,
                            /*allow_exceptions=*/false);
  // Node comes last, as it has an npm of its own.
  constexpr std::pair<const char*, const char*> kTools[] = {
      {"npm", "/node/npm"}, {"pnpm", "/pnpm"}, {"yarn", "/yarn"}, {"node", "/node/runtime"}};
  Folders folders;
  for (const auto& [tool, place] : kTools) {
    const nlohmann::json::json_pointer pointer(place);
    if (platform.contains(pointer) && platform[pointer].is_string()) {
      AddVersion(root / "tools/image" / tool, platform[pointer], folders);
    }
  }
  return folders;
}

}  // namespace

std::optional<Folders> BehindShims(const fs::path& folder, const Account& account) {
  const fs::path root = folder.parent_path();
  if (folder.filename() == "shims") {
    if (IsFolder(root / "versions")) return BehindPyenv(root, account);
    if (IsFolder(root / "installs")) return BehindAsdfOrMise(root, account);
  }
  if (folder.filename() == "bin" && IsFolder(root / "tools/image")) return BehindVolta(root);
  return std::nullopt;
}

}  // namespace fixrunner::executor
