#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "orchestrator/ecosystems/ecosystem.h"

namespace fixrunner::orchestrator {

inline constexpr const char* kDependencyFields[] = {"dependencies", "devDependencies",
                                                    "optionalDependencies", "peerDependencies"};

// A package.json. One that is missing or malformed has nothing in it.
class PackageJson {
 public:
  explicit PackageJson(const Tree& tree, absl::string_view folder = "");

  // Empty for the root.
  const std::string& folder() const { return folder_; }
  const nlohmann::json& json() const { return json_; }
  const std::string& name() const;
  // Null if there is none.
  const nlohmann::json& At(const char* key) const;
  // The keys that have text in one section.
  Words NamesIn(const char* section) const;
  bool DependsOn(const std::string& package) const;

  // Empty if there is none.
  const std::string& Script(const std::string& name) const;
  // By name: these scripts, those that they name, and the `pre` and `post` scripts of all.
  std::map<std::string, std::string> ScriptsBehind(Words names) const;

 private:
  std::string folder_;
  nlohmann::json json_;
};

// The scripts that an install may run.
const Words& InstallScriptNames();

// The members of the workspace at the root, by folder. The root is not among them.
std::vector<PackageJson> WorkspaceMembers(const Tree& tree, const PackageJson& root);

// Whether any package.json has this text.
bool ManifestsMention(const Tree& tree, absl::string_view text);

}  // namespace fixrunner::orchestrator
