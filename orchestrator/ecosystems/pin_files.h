#pragma once

#include <string>
#include <vector>

#include "orchestrator/ecosystems/ecosystem.h"

// What the ecosystems share for Ecosystem::toolchains. Versions stay as the repository writes them,
// since the executor reads the usual kinds of range.

namespace fixrunner::orchestrator {

struct Pin {
  std::string version;
  // The file that has it.
  std::string origin;
};

// The versions in a file such as `.nvmrc`, less comments. They end before `system`.
std::vector<Pin> PinsInFile(const Tree& tree, const std::string& path);
// Those of mise's settings, or else of `.tool-versions`, for a tool that goes by one of the names.
std::vector<Pin> PinsOfVersionManagers(const Tree& tree, const Words& names);

// The string at a dotted key of a TOML file. Empty if there is none, or the file is malformed.
std::string TomlString(const Tree& tree, absl::string_view path, absl::string_view key);

// Whether the commands use a toolchain.
enum class ToolchainUse {
  kNo,
  // They name no toolchain's program at all, as `make test` does not.
  kUnknown,
  kYes,
};
// `programs` is an RE2 pattern for the names of its programs.
ToolchainUse UseOfToolchain(const v1::Commands& commands, const char* programs);

// One toolchain's needs, from the most wanted to the least.
class ToolchainNeeds {
 public:
  // If the commands do not surely use it, nothing is required.
  ToolchainNeeds(std::string name, ToolchainUse use) : name_(std::move(name)), use_(use) {}

  // These two pass over an empty version.
  void Prefer(const Pin& pin) { Add(pin, /*optional=*/true); }
  void Require(const Pin& pin) { Add(pin, /*optional=*/use_ != ToolchainUse::kYes); }

  // Ends with a need for any version, if the commands use it.
  std::vector<v1::ToolchainNeed> List() const;

 private:
  void Add(const Pin& pin, bool optional);

  const std::string name_;
  const ToolchainUse use_;
  std::vector<v1::ToolchainNeed> needs_;
};

v1::ToolchainNeed MakeToolchainNeed(absl::string_view name, const Pin& pin, bool optional);

}  // namespace fixrunner::orchestrator
